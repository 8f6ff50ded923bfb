apiVersion: batch/v1
kind: CronJob
metadata:
  name: reindex-english
  namespace: catalog
  labels:
    app.kubernetes.io/name: reindex-english
    shop.example/region: us-east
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
            - english
