namespace: shop
resources: [../../base]
images:
  - {name: registry.example/shop, newTag: 2.5.0-rc.1}
configMapGenerator:
  - name: shop
    behavior: merge
    literals: [LOG_LEVEL=debug]
