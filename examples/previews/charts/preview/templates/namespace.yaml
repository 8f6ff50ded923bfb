apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace }}
  annotations:
    shop.example/lifetime: {{ .Values.preview.lifetime | quote }}
