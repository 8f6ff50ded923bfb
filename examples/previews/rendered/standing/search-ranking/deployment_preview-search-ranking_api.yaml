apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: preview-search-ranking
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: api
  template:
    metadata:
      labels:
        app.kubernetes.io/name: api
    spec:
      containers:
      - name: api
        image: registry.shop.example/catalog:4.2.1-ranking
        env:
        - name: DATABASE_URL
          valueFrom:
            secretKeyRef:
              key: DATABASE_URL
              name: database
        resources:
          limits:
            cpu: 500m
            memory: 256Mi
