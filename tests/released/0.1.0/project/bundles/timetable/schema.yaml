#@data/values-schema
---
crossings: 2
