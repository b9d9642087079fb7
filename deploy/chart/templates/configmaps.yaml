{{- if and .Values.pluginVolume (or .Values.plugins .Values.files) }}
{{- fail "set either pluginVolume, or plugins and files" }}
{{- end }}
{{- if not .Values.pluginVolume }}
apiVersion: v1
kind: ConfigMap
metadata: {name: davit-plugins, namespace: {{ .Release.Namespace | quote }}}
{{- $data := deepCopy .Values.files }}
{{- range $name, $plugin := .Values.plugins }}{{ $_ := set $data (printf "%s.yaml" $name) (toPrettyJson $plugin) }}{{ end }}
data: {{ toJson $data }}
{{- end }}
{{- with .Values.publicKey }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: davit-public-key, namespace: {{ $.Release.Namespace | quote }}}
data: {cosign.pub: {{ toJson . }}}
{{- end }}
