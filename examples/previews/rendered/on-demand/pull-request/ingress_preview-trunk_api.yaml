apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  namespace: preview-trunk
spec:
  rules:
  - host: trunk-api.preview.shop.example
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: api
            port:
              number: 8080
