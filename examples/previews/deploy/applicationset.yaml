# For Argo CD: an Application for each directory of the branch, which goes when its directory does.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: previews
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: https://git.example/shop/platform.git
        revision: preview-environments
        directories:
          - path: "*"
  template:
    metadata:
      name: "preview-{{ .path.basename }}"
      # Deleting the Application deletes the preview's objects.
      finalizers: [resources-finalizer.argocd.argoproj.io]
    spec:
      # Pull requests decide what is in the branch, so use a project that is limited to the namespaces `preview-*`.
      project: default
      source:
        repoURL: https://git.example/shop/platform.git
        targetRevision: preview-environments
        path: "{{ .path.path }}"
      destination:
        server: https://kubernetes.default.svc
      syncPolicy:
        automated: {prune: true, selfHeal: true}
