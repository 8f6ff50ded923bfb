apiVersion: v1
kind: Secret
metadata:
  name: database
data:
  POSTGRES_PASSWORD: {{ .Values.database.password | b64enc }}
  DATABASE_URL: {{ .Values.api.databaseUrl | b64enc }}
{{- $env := list (dict "name" "POSTGRES_USER" "value" "shop") (include "preview.secretEnv" "POSTGRES_PASSWORD" | fromJson) }}
{{- include "preview.service" (dict "name" "database" "port" 5432 "component" .Values.database "env" $env) }}
{{- $env = list (include "preview.secretEnv" "DATABASE_URL" | fromJson) }}
{{- include "preview.service" (dict "name" "api" "port" 8080 "component" .Values.api "env" $env) }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
spec:
  rules:
    - host: {{ .Values.api.host }}
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: api, port: {number: 8080}}}}
