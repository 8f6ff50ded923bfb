replicas: 4
indexes:
  - name: nordic
  - name: baltic
    schedule: "30 3 * * *"
