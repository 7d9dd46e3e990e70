{{- $name := include "purser.name" . }}
{{- $labels := include "purser.labels" (list . "server") }}
{{- $key := .Values.masterKey }}
{{- if eq (empty $key.secret) (empty $key.command) }}
{{- fail "Set exactly one of masterKey.secret and masterKey.command. No key is made for you, since losing it loses every credential." }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
  annotations: {{ toJson .Values.servers.serviceAccountAnnotations }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
data:
  config.toml: {{ toJson .Values.config }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ .Values.servers.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  volumeClaimTemplates: {{- include "purser.claim" .Values.servers.storage | nindent 4 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations: {{ toJson .Values.servers.podAnnotations }}
    spec:
      {{- include "purser.pod" (list . .Values.servers) | nindent 6 }}
      serviceAccountName: {{ $name }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- $labels | nindent 14 }}
      containers:
        - name: server
          image: {{ include "purser.image" . }}
          args: [serve]
          env:
            - name: POD_IP
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            - { name: PURSER_PUBLIC_URL, value: {{ include "purser.publicUrl" . | quote }} }
            - { name: PURSER_LISTEN, value: "$(POD_IP):7420" }
            - { name: PURSER_PEER_LISTEN, value: "$(POD_IP):7421" }
            - { name: PURSER_METRICS_LISTEN, value: "$(POD_IP):7422" }
            - { name: PURSER_CAPACITY, value: "0" }
            # Long enough for the Service to stop sending it calls.
            - { name: PURSER_DRAIN_SECONDS, value: "10" }
            - name: PURSER_DATABASE_URL
              valueFrom:
                secretKeyRef:
                  name: {{ required "Set database.secret to a Secret that holds a postgres:// URL. The chart brings no database." .Values.database.secret | quote }}
                  key: {{ quote .Values.database.key }}
            {{- if $key.secret }}
            - { name: PURSER_MASTER_KEY_FILE, value: /run/purser-key/master.key }
            {{- else }}
            - { name: PURSER_MASTER_KEY_COMMAND, value: {{ $key.command | replace "$" "$$" | toJson }} }
            {{- end }}
            {{- range .Values.servers.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: http, containerPort: 7420 }
            - { name: peer, containerPort: 7421 }
            - { name: metrics, containerPort: 7422 }
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 150 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 3, timeoutSeconds: 3 }
          resources: {{ toJson .Values.servers.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: data, mountPath: /var/lib/purser }
            - { name: config, mountPath: /etc/purser, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- if $key.secret }}
            - { name: key, mountPath: /run/purser-key, readOnly: true }
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        - { name: tmp, emptyDir: {} }
        {{- if $key.secret }}
        - name: key
          secret:
            secretName: {{ quote $key.secret }}
            defaultMode: 0440
            items: [{ key: {{ quote $key.key }}, path: master.key }]
        {{- end }}
{{- if gt (int .Values.servers.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- $labels | nindent 6 }}
{{- end }}
