apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-hf678c7m2b
  namespace: shop
  labels:
    shop.example/owner: commerce
data:
  LOG_LEVEL: info
