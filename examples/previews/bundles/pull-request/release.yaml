#@ load("@parbake:context", "params")
---
apiVersion: parbake.dev/v1alpha1
kind: HelmRender
metadata:
  name: #@ params.preview
  namespace: #@ "preview-" + params.preview
spec:
  chart: {path: charts/preview}
  runtime:
    preview.name: {param: preview}
    preview.lifetime: 2d
    domain: {param: domain}
    api.image.tag: {param: tag}
    database.password: {generate: {length: 32}}
