apiVersion: v1
kind: Service
metadata:
  name: shop
  namespace: preview-checkout-redesign
spec:
  selector:
    app.kubernetes.io/name: shop
  ports:
  - port: 8080
