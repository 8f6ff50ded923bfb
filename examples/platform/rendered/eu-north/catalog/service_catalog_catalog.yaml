apiVersion: v1
kind: Service
metadata:
  name: catalog
  namespace: catalog
  labels:
    app.kubernetes.io/name: catalog
    shop.example/region: eu-north
spec:
  type: LoadBalancer
  selector:
    app.kubernetes.io/name: catalog
  ports:
  - name: https
    port: 443
    targetPort: https
