apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: store}
spec:
  interval: 10m
  chart:
    spec:
      chart: charts/shop
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
