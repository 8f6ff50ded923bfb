apiVersion: parbake.dev/v1alpha1
kind: HelmRender
metadata:
  name: checkout-redesign
  namespace: preview-checkout-redesign
spec:
  chart: {path: charts/preview}
  # A new text approves a change to keys that the policy does not list as extendable.
  recreate: with the back office
  overrides:
    api.replicas: 2
    admin.enabled: true
    shop.image.tag: 7.2.0-rc.1
  runtime:
    preview.name: checkout-redesign
    preview.lifetime: 14d
    api.image.tag: 4.3.0-rc.2
