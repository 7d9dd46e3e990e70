{{- define "purser.name" -}}
{{- if contains "purser" .Release.Name }}{{ .Release.Name | trunc 44 | trimSuffix "-" }}
{{- else }}{{ .Release.Name | trunc 37 | trimSuffix "-" }}-purser{{ end }}
{{- end }}

{{- /* Takes the root and a component's name. */}}
{{- define "purser.labels" -}}
app.kubernetes.io/name: purser
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "purser.publicUrl" -}}
{{- $url := required "Set publicUrl to where people reach Purser, such as https://purser.example.com." .Values.publicUrl }}
{{- if not (hasPrefix "https://" $url) }}{{ fail "publicUrl must start with https://." }}{{ end }}
{{- $url }}
{{- end }}

{{- define "purser.image" -}}
{{- $repository := required "Set image.repository to an image built from deploy/Dockerfile." .Values.image.repository }}
{{- printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
{{- end }}

{{- /* What a server's pod and a node's share. Takes the root and the component's values. */}}
{{- define "purser.pod" -}}
automountServiceAccountToken: false
# A Service called purser would otherwise set variables that start with PURSER_.
enableServiceLinks: false
terminationGracePeriodSeconds: 90
imagePullSecrets: {{ toJson (first .).Values.image.pullSecrets }}
nodeSelector: {{ toJson (last .).nodeSelector }}
tolerations: {{ toJson (last .).tolerations }}
securityContext:
  runAsNonRoot: true
  runAsUser: 7420
  runAsGroup: 7420
  fsGroup: 7420
  fsGroupChangePolicy: OnRootMismatch
{{- end }}

{{- define "purser.claim" -}}
- metadata: { name: data }
  spec:
    accessModes: [ReadWriteOnce]
    resources: { requests: { storage: {{ .size | quote }} } }
    {{- with .className }}
    storageClassName: {{ quote . }}
    {{- end }}
{{- end }}
