# A unit that is applied after another.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: storefront
  namespace: flux-system
spec:
  dependsOn:
    - name: catalog
  interval: 10m
  sourceRef: {kind: GitRepository, name: platform}
  path: ./rendered/eu-north/storefront
  prune: true
  wait: true
  timeout: 5m
