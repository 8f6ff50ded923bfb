apiVersion: apps/v1
kind: Deployment
metadata:
  name: database
  namespace: preview-trunk
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: database
  template:
    metadata:
      labels:
        app.kubernetes.io/name: database
    spec:
      containers:
      - name: database
        image: postgres:17
        env:
        - name: POSTGRES_USER
          value: shop
        - name: POSTGRES_PASSWORD
          valueFrom:
            secretKeyRef:
              key: POSTGRES_PASSWORD
              name: database
