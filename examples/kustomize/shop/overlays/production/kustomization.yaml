namespace: shop
resources: [../../base]
images:
  - {name: registry.example/shop, newTag: 2.4.1}
patches:
  - path: capacity.yaml
