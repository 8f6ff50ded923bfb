apiVersion: parbake.dev/v1alpha1
kind: Project
bundles: [bundles/*]
defaults:
  # What each cluster has told you. Selectors read it; it is never rendered.
  resources: ["envs/{env}/facts"]
environments:
  - name: dev
