{{- if eq .Values.uploads "disk" }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-uploads
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
{{- end }}
