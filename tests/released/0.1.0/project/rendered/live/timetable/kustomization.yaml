apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- route_ferries_island-live.yaml
- runtimeresource_ferries_notice.yaml
