repos:
  - repo: local
    hooks:
      - id: parbake-check
        name: rendered manifests are up to date
        entry: parbake check --staged
        language: system
        pass_filenames: false
        always_run: true
