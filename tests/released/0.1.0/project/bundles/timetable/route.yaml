#@ load("@ytt:data", "data")
#@ load("@parbake:context", "environment", "params")
---
apiVersion: ferries.example/v1
kind: Route
metadata:
  name: #@ "island-" + environment
  namespace: ferries
  labels: {parbake.dev/overlay: pier, parbake.dev/overlay-apply: lazy}
spec:
  crossings: #@ data.values.crossings
  season: #@ params.season
