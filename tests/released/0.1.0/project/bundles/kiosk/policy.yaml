apiVersion: parbake.dev/v1alpha1
kind: OverridePolicy
metadata: {name: kiosks}
spec:
  charts: [kiosk]
  values: {operator: ferries}
  required: [build]
  computed:
    host: 'dns_label(get("title")) + ".ferries.example"'
  nonOverridable: [operator]
  onBlocked: warn
  extendable: [build]
  allowOutputOverlays: false
