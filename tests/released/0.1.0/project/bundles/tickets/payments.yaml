apiVersion: v1
kind: Secret
metadata: {name: payments, namespace: ferries, labels: {parbake.dev/overlay: bank}}
stringData:
  key:
    selector: {kind: Secret, name: bank, path: data.key}
---
apiVersion: parbake.dev/v1alpha1
kind: Overlay
metadata: {name: bank-address, namespace: ferries, labels: {parbake.dev/overlay: bank}}
spec:
  scope: resource
  data:
    account:
      selector: {kind: Secret, name: bank, path: data.account, runtime: true}
    host: {value: bank.example}
  overlay: |
    #@ load("@ytt:overlay", "overlay")
    #@overlay/match by=overlay.all
    ---
    stringData:
      #@overlay/match missing_ok=True
      address: #@ data.values.account + "@" + data.values.host
