# List this directory under `components` in the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# The generated name changes with the file, which restarts the sidecar.
configMapGenerator:
  - name: parbake-plugin
    files: [plugin.yaml]
patches:
  - path: sidecar-patch.yaml
