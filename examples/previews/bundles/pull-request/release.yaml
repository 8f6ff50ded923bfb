#@ load("@parbake:context", "dns_label", "params")
---
apiVersion: parbake.dev/v1alpha1
kind: HelmRender
metadata:
  #! Helm allows 53 characters.
  name: #@ dns_label(params.preview[:53])
  namespace: #@ dns_label("preview-" + params.preview)
spec:
  chart: {path: charts/preview}
  runtime:
    preview.name: {param: preview}
    preview.lifetime: {param: ttl}
    api.image.tag: {param: tag}
