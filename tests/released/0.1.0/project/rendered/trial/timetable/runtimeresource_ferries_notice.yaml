apiVersion: parbake.dev/v1alpha1
kind: RuntimeResource
metadata:
  name: notice
  namespace: ferries
spec:
  serviceAccountName: notices
  suspend: true
  resource:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: notice
    data:
      text:
        selector:
          kind: ConfigMap
          name: weather
          path: data.warning
