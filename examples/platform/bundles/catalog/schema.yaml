#@data/values-schema
---
#@schema/desc "Pods that serve the catalog API"
#@schema/validation min=1
replicas: 2
image: registry.shop.example/catalog:4.2.0
#@schema/desc "Shards of the search index, each rebuilt by a CronJob of its own"
indexes:
  - name: ""
    schedule: "0 3 * * *"
