apiVersion: v1
kind: Namespace
metadata:
  name: preview-trunk
  annotations:
    shop.example/lifetime: 2d
