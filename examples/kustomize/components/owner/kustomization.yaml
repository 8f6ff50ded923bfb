apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
labels:
  - pairs: {shop.example/owner: commerce}
    includeTemplates: true
