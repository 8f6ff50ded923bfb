{{- range $name := list "shop" "admin" }}
{{- $component := get $.Values $name }}
{{- if $component.enabled }}
{{- $env := list (dict "name" "API_URL" "value" $component.apiUrl) }}
{{- include "preview.service" (dict "name" $name "port" 8080 "component" $component "env" $env) }}
{{- end }}
{{- end }}
