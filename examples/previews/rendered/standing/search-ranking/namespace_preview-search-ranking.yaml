apiVersion: v1
kind: Namespace
metadata:
  name: preview-search-ranking
  annotations:
    shop.example/lifetime: 3d
