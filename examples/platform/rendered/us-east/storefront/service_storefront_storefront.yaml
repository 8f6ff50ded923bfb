apiVersion: v1
kind: Service
metadata:
  name: storefront
  namespace: storefront
spec:
  selector:
    app.kubernetes.io/name: storefront
  ports:
  - name: http
    port: 80
    targetPort: 8080
