apiVersion: parbake.dev/v1alpha1
kind: Overlay
metadata:
  name: bank-address
  namespace: ferries
  labels:
    parbake.dev/overlay: bank
spec:
  serviceAccountName: parbake-secret-payments
  data:
    account:
      selector:
        apiVersion: v1
        kind: Secret
        name: bank
        path: data.account
    host:
      value: bank.example
  scope: resource
  overlay: |
    #@ load("@ytt:overlay", "overlay")
    #@overlay/match by=overlay.all
    ---
    stringData:
      #@overlay/match missing_ok=True
      address: #@ data.values.account + "@" + data.values.host
