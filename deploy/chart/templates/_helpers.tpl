{{/* One host runs in a namespace, so names are fixed. */}}
{{- define "davit.selector" -}}
app.kubernetes.io/name: davit
{{- end }}

{{- define "davit.metadata" -}}
name: davit
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "davit.selector" . | nindent 2 }}
{{- end }}

{{/* A role and a binding for the cluster, and for each namespace that `rules` name, as `davit rbac` has them. */}}
{{- define "davit.roles" -}}
{{- $places := dict "" list }}
{{- range $rule := .rules }}
  {{- range $key := keys $rule }}
    {{- if not (has $key (list "apiGroups" "resources" "verbs" "resourceNames" "namespaces")) }}
      {{- fail (printf "%s: a rule has the unknown key %q" $.name $key) }}
    {{- end }}
  {{- end }}
  {{- if and (hasKey $rule "namespaces") (not (compact ($rule.namespaces | default list))) }}
    {{- fail (printf "%s: `namespaces` is empty; leave it out to grant all" $.name) }}
  {{- end }}
  {{- range compact ($rule.namespaces | default list) | toStrings | default (list "") }}
    {{- $_ := set $places . (append (get $places . | default list) (omit $rule "namespaces")) }}
  {{- end }}
{{- end }}
{{- range $place, $rules := $places }}
{{- $kind := ternary "ClusterRole" "Role" (eq $place "") }}
{{- $metadata := ternary (dict "name" $.name) (dict "name" $.name "namespace" $place) (eq $place "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{ toJson $rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name | quote }}}
subjects: [{kind: ServiceAccount, name: {{ $.account | quote }}, namespace: {{ $.home | quote }}}]
{{- end }}
{{- end }}
