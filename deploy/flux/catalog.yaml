# One unit of the rendered tree.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: catalog
  namespace: flux-system
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: platform}
  path: ./rendered/eu-north/catalog
  prune: true
  # Ready only once its objects are healthy, which is what `dependsOn` waits for.
  wait: true
  timeout: 5m
  # A Job's template is immutable, so a changed hook must be recreated. `spec.force` would allow that for every
  # object, PersistentVolumeClaims included.
  patches:
    - target: {kind: Job, annotationSelector: helm.sh/hook}
      patch: |
        apiVersion: batch/v1
        kind: Job
        metadata:
          name: any
          annotations:
            kustomize.toolkit.fluxcd.io/force: enabled
