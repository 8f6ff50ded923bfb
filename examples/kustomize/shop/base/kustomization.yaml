resources: [deployment.yaml]
configMapGenerator:
  - name: shop
    literals: [LOG_LEVEL=info]
