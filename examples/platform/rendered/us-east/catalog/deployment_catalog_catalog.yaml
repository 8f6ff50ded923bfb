apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
  namespace: catalog
  labels:
    app.kubernetes.io/name: catalog
    shop.example/region: us-east
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: catalog
  template:
    metadata:
      labels:
        app.kubernetes.io/name: catalog
    spec:
      containers:
      - name: api
        image: registry.shop.example/catalog:4.2.0
        ports:
        - name: https
          containerPort: 8443
        env:
        - name: DATABASE_PASSWORD
          valueFrom:
            secretKeyRef:
              name: catalog-database
              key: password
