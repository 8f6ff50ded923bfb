preview: {name: "", lifetime: ""}
domain: ""
api:
  replicas: 1
  image: {repository: registry.shop.example/catalog, tag: ""}
  resources: {}
shop:
  enabled: true
  image: {repository: registry.shop.example/storefront, tag: 7.1.3}
admin:
  enabled: false
  image: {repository: registry.shop.example/back-office, tag: 2.0.4}
database:
  image: {repository: postgres, tag: "17"}
  password: ""
