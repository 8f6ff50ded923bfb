apiVersion: v1
entries:
  tides:
  - apiVersion: v2
    created: "2026-12-25T17:36:05.812775926Z"
    digest: d8cdeff3f89d427916649b4fa163e37758eca8f868404823478a400c66b8f891
    name: tides
    urls:
    - tides-0.4.0.tgz
    version: 0.4.0
generated: "2026-12-25T17:36:05.812248401Z"
