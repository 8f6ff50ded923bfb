apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  host: {{ .Values.host }}
  operator: {{ .Values.operator }}
  build: {{ .Values.build }}
  screen: {{ .Values.screen.width }}x{{ .Values.screen.height }}
  kubernetes: {{ .Capabilities.KubeVersion.Minor | quote }}
  routes: {{ .Capabilities.APIVersions.Has "ferries.example/v1/Route" | quote }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  pin: {{ .Values.pin | b64enc }}
