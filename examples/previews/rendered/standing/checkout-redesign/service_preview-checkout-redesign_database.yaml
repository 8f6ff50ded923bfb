apiVersion: v1
kind: Service
metadata:
  name: database
  namespace: preview-checkout-redesign
spec:
  selector:
    app.kubernetes.io/name: database
  ports:
  - port: 5432
