apiVersion: v1
kind: Namespace
metadata:
  name: preview-checkout-redesign
  annotations:
    shop.example/lifetime: 14d
