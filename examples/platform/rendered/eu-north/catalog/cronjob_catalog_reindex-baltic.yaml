apiVersion: batch/v1
kind: CronJob
metadata:
  name: reindex-baltic
  namespace: catalog
  labels:
    app.kubernetes.io/name: reindex-baltic
    shop.example/region: eu-north
spec:
  schedule: 30 3 * * *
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
            - baltic
