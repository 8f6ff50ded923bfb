#@ load("@ytt:data", "data")
#@ load("helpers.lib.yaml", "metadata")
---
apiVersion: v1
kind: Namespace
metadata:
  name: catalog
---
apiVersion: apps/v1
kind: Deployment
metadata: #@ metadata("catalog")
spec:
  replicas: #@ data.values.replicas
  selector:
    matchLabels: {app.kubernetes.io/name: catalog}
  template:
    metadata:
      labels: {app.kubernetes.io/name: catalog}
    spec:
      containers:
        - name: api
          image: #@ data.values.image
          ports: [{name: https, containerPort: 8443}]
          env:
            - name: DATABASE_PASSWORD
              valueFrom:
                secretKeyRef: {name: catalog-database, key: password}
---
apiVersion: v1
kind: Service
metadata: #@ metadata("catalog")
spec:
  type: LoadBalancer
  selector: {app.kubernetes.io/name: catalog}
  ports: [{name: https, port: 443, targetPort: https}]
#@ for/end index in data.values.indexes:
---
apiVersion: batch/v1
kind: CronJob
metadata: #@ metadata("reindex-" + index.name)
spec:
  schedule: #@ index.schedule
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: reindex
              image: #@ data.values.image
              args: #@ ["reindex", index.name]
