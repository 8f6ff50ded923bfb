# One bundle, which the sidecar renders.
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
    path: bundles/catalog
    plugin:
      name: parbake
      parameters:
        - name: environment
          string: eu-north
        - name: params
          map: {domain: eu.shop.example}
  destination:
    name: eu-north
    namespace: catalog
  syncPolicy:
    automated: {prune: true, selfHeal: true}
