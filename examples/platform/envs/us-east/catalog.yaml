indexes:
  - name: english
