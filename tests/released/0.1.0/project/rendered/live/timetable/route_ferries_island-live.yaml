apiVersion: ferries.example/v1
kind: Route
metadata:
  name: island-live
  namespace: ferries
  annotations:
    parbake.dev/overlay-applied: pier
spec:
  crossings: 12
  season: summer
  pier: north-4
