apiVersion: parbake.dev/v1alpha1
kind: HelmRender
metadata:
  name: search-ranking
  namespace: preview-search-ranking
spec:
  chart: {path: charts/preview}
  runtime:
    preview.name: search-ranking
    preview.lifetime: 3d
    domain: {param: domain}
    api.image.tag: 4.2.1-ranking
    database.password: {generate: {length: 32}}
