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
    api.image.tag: 4.2.1-ranking
