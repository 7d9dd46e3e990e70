{{- if gt (int .Values.nodes.replicas) 0 }}
{{- $name := printf "%s-node" (include "purser.name" .) }}
{{- $labels := include "purser.labels" (list . "node") }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  serviceName: {{ $name }}
  replicas: {{ .Values.nodes.replicas }}
  podManagementPolicy: Parallel
  # Replacing a pod ends its sessions. Drain the node, and then delete its pod.
  updateStrategy: { type: OnDelete }
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  volumeClaimTemplates: {{- include "purser.claim" .Values.nodes.storage | nindent 4 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
      annotations: {{ toJson .Values.nodes.podAnnotations }}
    spec:
      {{- include "purser.pod" (list . .Values.nodes) | nindent 6 }}
      # Kubernetes unmasks /proc only for a pod in a user namespace of its own.
      hostUsers: false
      containers:
        - name: node
          image: {{ include "purser.image" . }}
          args: [node, join]
          env:
            - { name: PURSER_SERVER, value: {{ include "purser.publicUrl" . | quote }} }
            - { name: PURSER_CAPACITY, value: {{ quote .Values.nodes.capacity }} }
            - name: PURSER_NODE_TOKEN
              valueFrom:
                secretKeyRef:
                  name: {{ required "Set nodes.token.secret to a Secret that holds the output of purser node token." .Values.nodes.token.secret | quote }}
                  key: {{ quote .Values.nodes.token.key }}
                  # A node that has joined has no more need of it.
                  optional: true
            {{- range .Values.nodes.env }}
            - {{ toJson . }}
            {{- end }}
          resources: {{ toJson .Values.nodes.resources }}
          # The runtime's default profiles forbid the namespaces and mounts of which a sandbox is made.
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            procMount: Unmasked
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
          volumeMounts:
            - { name: data, mountPath: /var/lib/purser }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
{{- end }}
