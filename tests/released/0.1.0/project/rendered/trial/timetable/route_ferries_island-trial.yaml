apiVersion: ferries.example/v1
kind: Route
metadata:
  name: island-trial
  namespace: ferries
  annotations:
    parbake.dev/overlay-applied: pier
spec:
  crossings: 2
  season: winter
  pier: north-4
