apiVersion: parbake.dev/v1alpha1
kind: Project
defaults:
  flux: clusters/{env}
  helm: 4
  # A bootstrapped repository has Flux's CRDs in gotk-components.yaml, which this one leaves out.
  warnings: {allow: [no-schema]}
environments:
  - name: production
  - name: staging
