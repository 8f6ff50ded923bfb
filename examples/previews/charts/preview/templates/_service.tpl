{{/* A Deployment and its Service. Takes name, port, env and the component's values. */}}
{{- define "preview.service" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .name }}
spec:
  replicas: {{ .component.replicas | default 1 }}
  selector:
    matchLabels: {app.kubernetes.io/name: {{ .name }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ .name }}}
    spec:
      containers:
        - name: {{ .name }}
          image: "{{ .component.image.repository }}:{{ .component.image.tag }}"
          env: {{ toJson .env }}
          {{- with .component.resources }}
          resources: {{ toJson . }}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .name }}
spec:
  selector: {app.kubernetes.io/name: {{ .name }}}
  ports: [{port: {{ .port }}}]
{{- end }}

{{- define "preview.secretEnv" -}}
{"name": "{{ . }}", "valueFrom": {"secretKeyRef": {"name": "database", "key": "{{ . }}"}}}
{{- end }}
