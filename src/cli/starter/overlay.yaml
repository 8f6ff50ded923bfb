# Transforms the spec of each resource that has the same `overlay` label.
apiVersion: parbake.dev/v1alpha1
kind: Overlay
metadata:
  labels:
    parbake.dev/overlay: database-url
spec:
  data:
    host:
      selector: {kind: Service, name: database, path: spec.clusterIP}
    port:
      value: "5432"
  overlay: |
    #@ load("@ytt:overlay", "overlay")
    #@overlay/match by=overlay.all
    ---
    template:
      spec:
        containers:
          #@overlay/match by="name"
          - name: hello
            env:
              - name: DATABASE_URL
                value: #@ "postgres://{}:{}/hello".format(data.values.host, data.values.port)
