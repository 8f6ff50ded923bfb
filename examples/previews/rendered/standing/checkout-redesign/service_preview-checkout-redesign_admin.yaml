apiVersion: v1
kind: Service
metadata:
  name: admin
  namespace: preview-checkout-redesign
spec:
  selector:
    app.kubernetes.io/name: admin
  ports:
  - port: 8080
