# An Application for each unit of the rendered tree. Each cluster is registered under its environment's name.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: platform
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: https://git.example/shop/platform.git
        revision: main
        directories:
          - path: rendered/*/*
  # Renaming a bundle replaces its Application, which would otherwise take the workloads with it.
  syncPolicy:
    preserveResourcesOnDeletion: true
  template:
    metadata:
      name: "{{ index .path.segments 1 }}-{{ .path.basenameNormalized }}"
    spec:
      project: default
      source:
        repoURL: https://git.example/shop/platform.git
        targetRevision: main
        path: "{{ .path.path }}"
      destination:
        name: "{{ index .path.segments 1 }}"
      syncPolicy:
        automated: {prune: true, selfHeal: true}
