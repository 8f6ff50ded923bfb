apiVersion: parbake.dev/v1alpha1
kind: Overlay
metadata:
  labels:
    parbake.dev/overlay: catalog-address
spec:
  data:
    address:
      selector:
        kind: Service
        labels: {app.kubernetes.io/name: catalog}
        path: status.loadBalancer.ingress[0].ip
    port:
      selector:
        kind: Service
        labels: {app.kubernetes.io/name: catalog}
        path: spec.ports[?(@.name=="https")].port
  overlay: |
    #@ load("@ytt:overlay", "overlay")
    #@overlay/match by=overlay.all
    ---
    template:
      spec:
        containers:
          #@overlay/match by="name"
          - name: web
            env:
              - name: CATALOG_URL
                value: #@ "https://{}:{}".format(data.values.address, data.values.port)
---
apiVersion: parbake.dev/v1alpha1
kind: Overlay
metadata:
  labels:
    parbake.dev/overlay: tracing
spec:
  data:
    collector:
      selector: {kind: Service, namespace: observability, name: collector, path: spec.clusterIP}
  overlay: |
    #@ load("@ytt:overlay", "overlay")
    #@overlay/match by=overlay.all
    ---
    data:
      TRACING: "on"
      #@overlay/match missing_ok=True
      TRACING_ENDPOINT: #@ data.values.collector + ":4317"
