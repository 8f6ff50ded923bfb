apiVersion: parbake.dev/v1alpha1
kind: Project
bundles: [bundles/*]
defaults:
  # What each cluster has told us. Selectors read it; it is never rendered.
  resources: ["envs/{env}/facts"]
  values: ["envs/{env}/{bundle}.yaml"]
  kubeVersion: "1.34"
environments:
  - name: eu-north
    params: {domain: eu.shop.example}
  - name: us-east
    params: {domain: us.shop.example}
