apiVersion: parbake.dev/v1alpha1
kind: Overlay
metadata: {name: pier, namespace: ferries, labels: {parbake.dev/overlay: pier}}
spec:
  scope: spec
  data:
    pier:
      selector: {apiVersion: v1, kind: ConfigMap, labels: {role: pier}, path: data.name}
    berth: {value: "3", as: yaml}
  overlay: |
    #@ load("@ytt:overlay", "overlay")
    #@overlay/match by=overlay.all
    ---
    #@overlay/match missing_ok=True
    pier: #@ "{}-{}".format(data.values.pier, data.values.berth + 1)
