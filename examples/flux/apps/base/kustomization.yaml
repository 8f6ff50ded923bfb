resources: [namespace.yaml, release.yaml]
