# One unit of the rendered tree. It needs no plugin.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: catalog
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/shop/platform.git
    targetRevision: main
    path: rendered/eu-north/catalog
  destination:
    name: eu-north
  syncPolicy:
    automated: {prune: true, selfHeal: true}
