{{- /* Exactly what `davit rbac` prints for these plugins; a test compares the two. */}}
{{- $home := .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
{{- $own := list
  (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "get" "list" "watch" "create" "patch" "delete") "namespaces" (list $home))
  (dict "apiGroups" (list "authentication.k8s.io") "resources" (list "tokenreviews") "verbs" (list "create"))
  (dict "apiGroups" (list "authorization.k8s.io") "resources" (list "subjectaccessreviews") "verbs" (list "create")) }}
{{- include "davit.roles" (dict "name" (printf "davit:%s" $home) "account" "davit" "home" $home "rules" $own) }}

{{- range $name, $plugin := .Values.plugins }}
{{- $account := printf "davit-%s" $name }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $account | quote }}, namespace: {{ $home | quote }}}
automountServiceAccountToken: false
{{- $rules := ($plugin.grants | default dict).rules | default list }}
{{- include "davit.roles" (dict "name" (printf "davit:%s:%s" $home $name) "account" $account "home" $home "rules" $rules) }}

{{- $host := list }}
{{- range $rule := $rules }}
  {{- $verbs := list }}
  {{- range list "list" "watch" }}
    {{- if or (has . $rule.verbs) (has "*" $rule.verbs) }}{{ $verbs = append $verbs . }}{{ end }}
  {{- end }}
  {{- if $verbs }}{{ $host = append $host (set (deepCopy $rule) "verbs" $verbs) }}{{ end }}
{{- end }}
{{- $secrets := list }}
{{- range $plugin.secrets }}{{ with .secret }}{{ $secrets = append $secrets . }}{{ end }}{{ end }}
{{- with $plugin.pullSecret }}{{ $secrets = append $secrets (dict "name" .) }}{{ end }}
{{- range $secrets }}
  {{- $host = append $host (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "get") "resourceNames" (list .name) "namespaces" (list (.namespace | default $home))) }}
{{- end }}
{{- $object := ternary $name (printf "%s.%s" $name $home) (eq $home "davit-system") }}
{{- $host = append $host (dict "apiGroups" (list "") "resources" (list "serviceaccounts") "verbs" (list "impersonate") "resourceNames" (list $account) "namespaces" (list $home)) }}
{{- $host = append $host (dict "apiGroups" (list "davit.dev") "resources" (list "plugins") "verbs" (list "create" "patch") "resourceNames" (list $object)) }}
{{- include "davit.roles" (dict "name" (printf "davit:%s:%s:host" $home $name) "account" "davit" "home" $home "rules" $host) }}
{{- end }}
