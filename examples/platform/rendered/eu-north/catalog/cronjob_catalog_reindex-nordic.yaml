apiVersion: batch/v1
kind: CronJob
metadata:
  name: reindex-nordic
  namespace: catalog
  labels:
    app.kubernetes.io/name: reindex-nordic
    shop.example/region: eu-north
spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: reindex
            image: registry.shop.example/catalog:4.2.0
            args:
            - reindex
            - nordic
