#@ load("@parbake:context", "environment")

#@ def metadata(name):
name: #@ name
namespace: catalog
labels:
  app.kubernetes.io/name: #@ name
  shop.example/region: #@ environment
#@ end
