repos:
  - repo: local
    hooks:
      - id: parbake-validate
        name: the repository renders
        entry: parbake check --staged --validate-only
        language: system
        pass_filenames: false
        always_run: true
