# For Flux: one Kustomization for the whole branch. Flux finds each preview's kustomization.yaml by itself.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: previews
  namespace: flux-system
spec:
  interval: 1m
  url: https://git.example/shop/platform.git
  ref:
    branch: preview-environments
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: previews
  namespace: flux-system
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: previews}
  path: ./
  prune: true
  # A preview that never becomes healthy must not hold up the others.
  wait: false
