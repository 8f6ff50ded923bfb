# The sidecar reads this file; it is not a cluster object. It has no `discover`, so Applications name the plugin.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: parbake
spec:
  generate:
    command: [parbake, argocd, generate]
  parameters:
    dynamic:
      command: [parbake, argocd, parameters]
