# Written by hand here; `parbake snapshot` records such facts from a cluster.
apiVersion: v1
kind: Service
metadata:
  name: database
  namespace: default
spec:
  clusterIP: 10.96.0.15
