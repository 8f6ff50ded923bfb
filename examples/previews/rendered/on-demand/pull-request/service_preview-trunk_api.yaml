apiVersion: v1
kind: Service
metadata:
  name: api
  namespace: preview-trunk
spec:
  selector:
    app.kubernetes.io/name: api
  ports:
  - port: 8080
