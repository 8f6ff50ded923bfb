apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 4
  template:
    spec:
      containers:
        - name: shop
          resources:
            requests: {cpu: 500m, memory: 256Mi}
