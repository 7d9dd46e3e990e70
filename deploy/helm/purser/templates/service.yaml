{{- $name := include "purser.name" . }}
{{- $labels := include "purser.labels" (list . "server") }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  selector: {{- $labels | nindent 4 }}
  ports:
    - { name: http, port: 80, targetPort: http }
{{- if .Values.ingress.enabled }}
{{- $host := (include "purser.publicUrl" . | urlParse).hostname | quote }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
  annotations: {{ toJson .Values.ingress.annotations }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ $host }}]
      {{- with .Values.ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ $host }}
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: {{ $name }}, port: { name: http } } } }
{{- end }}
