apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: store}
spec:
  values:
    replicas: 3
    uploads: disk
