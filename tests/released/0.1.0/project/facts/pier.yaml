apiVersion: v1
kind: ConfigMap
metadata: {name: pier, namespace: ferries, labels: {role: pier}}
data: {name: north}
