image:
  # Required. Build it from deploy/Dockerfile, with your agents and toolchains added.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  pullSecrets: []

# Required. Where people, forges and nodes reach Purser, such as https://purser.example.com.
publicUrl: ""

# Required: a Secret that holds a postgres:// URL.
database:
  secret: ""
  key: url

# Required: exactly one of `secret` and `command`. Whoever loses this key loses every stored credential.
masterKey:
  # A Secret that holds 32 bytes in base64.
  secret: ""
  key: master.key
  # A command in the image that prints them, such as a KMS's.
  command: ""

# The text of the team's config.toml.
config: ""

# Servers hold the keys, so they run no sessions and have no privileges.
servers:
  replicas: 2
  storage: { size: 10Gi, className: "" }
  # Annotate it to give masterKey.command a cloud identity.
  serviceAccountAnnotations: {}
  podAnnotations: {}
  env: []
  resources:
    requests: { cpu: 250m, memory: 512Mi }
  nodeSelector: {}
  tolerations: []

# Nodes run the sessions. They need a token from a running server, so there are none at first.
nodes:
  replicas: 0
  # A Secret that holds the output of `purser node token`.
  token: { secret: "", key: token }
  # The most sessions on each.
  capacity: 20
  # Sessions' unpushed work is here.
  storage: { size: 100Gi, className: "" }
  podAnnotations: {}
  env: []
  resources:
    requests: { cpu: "2", memory: 4Gi }
  nodeSelector: {}
  tolerations: []

ingress:
  enabled: false
  className: ""
  # It must pass Upgrade requests, leave replies unbuffered and allow large uploads.
  annotations: {}
  tlsSecret: ""
