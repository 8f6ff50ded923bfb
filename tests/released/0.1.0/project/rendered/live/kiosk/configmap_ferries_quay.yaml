apiVersion: v1
kind: ConfigMap
metadata:
  name: quay
  namespace: ferries
data:
  host: quay-side.ferries.example
  operator: ferries
  build: b17
  screen: 800x600
  kubernetes: "34"
  routes: "true"
