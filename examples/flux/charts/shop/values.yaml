image: registry.example/shop:2.4.1
replicas: 1
# Where uploads are kept: `disk` or `bucket`.
uploads: bucket
