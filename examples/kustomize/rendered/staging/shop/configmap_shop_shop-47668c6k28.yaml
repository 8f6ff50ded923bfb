apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-47668c6k28
  namespace: shop
  labels:
    shop.example/owner: commerce
data:
  LOG_LEVEL: debug
