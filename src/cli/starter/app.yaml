apiVersion: apps/v1
kind: Deployment
metadata:
  name: hello
  namespace: default
  labels:
    parbake.dev/overlay: database-url
spec:
  selector:
    matchLabels: {app: hello}
  template:
    metadata:
      labels: {app: hello}
    spec:
      containers:
        - name: hello
          image: nginx:1.29
          env:
            - name: DATABASE_HOST
              value:
                selector: {kind: Service, name: database, path: spec.clusterIP}
