image:
  # Where you have pushed the image of deploy/Dockerfile.
  repository: davit
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2
# Share the plugins out among the replicas, in place of keeping warm standbys.
spread: false
logFormat: json

# Each entry is the content of a plugin's NAME.yaml, as a map. The chart puts it in a ConfigMap, and makes the
# ServiceAccount and roles that `davit rbac` would print for it. Its `module` is oci://...@sha256:..., or a bundled
# plugin such as /usr/share/davit/plugins/status.wasm.
plugins: {}
# More text files for that ConfigMap, such as a plugin's `publicKey`.
files: {}
# A volume source to use as the plugin folder in place of that ConfigMap, such as {configMap: {name: my-plugins}}.
# Its plugins' roles come from `davit rbac --plugins-only`.
pluginVolume: {}

# Cosign public keys in PEM. If set, every module must be signed by one of them.
publicKey: ""

metrics:
  # On an IPv6 cluster, "[::]".
  address: 0.0.0.0
  # A Secret of type kubernetes.io/tls for the endpoint. Without one it has a self-signed certificate.
  tlsSecret: ""
  # Make a ServiceMonitor and a PrometheusRule, for the Prometheus operator.
  serviceMonitor: false
  prometheusRule: false
  # The ServiceMonitor's tlsConfig. Set it to check the certificate of `tlsSecret`.
  tlsConfig: {}
  # Make a ConfigMap that Grafana's sidecar picks up.
  dashboard: false

# Gives Lease requests a priority level of their own, so that busy plugins cannot cost a replica its Leases.
flowSchema: true

# There is no CPU limit, since being throttled would hold up every plugin for the sake of one.
resources:
  requests: {cpu: 50m, memory: 128Mi}
env: []
volumes: []
volumeMounts: []
nodeSelector: {}
tolerations: []
priorityClassName: ""
