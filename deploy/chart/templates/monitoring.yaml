apiVersion: v1
kind: Service
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "davit.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 9443, targetPort: https}
{{- if .Values.metrics.serviceMonitor }}
{{- if not .Values.metrics.tlsConfig }}
{{- fail "metrics.serviceMonitor sends Prometheus's token, so it needs metrics.tlsConfig: the authority of metrics.tlsSecret, or {insecureSkipVerify: true}" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "davit.selector" . | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      bearerTokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      tlsConfig: {{ toJson .Values.metrics.tlsConfig }}
{{- end }}
{{- if .Values.metrics.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.metrics.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: davit-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {grafana_dashboard: "1"}
data:
  davit.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
