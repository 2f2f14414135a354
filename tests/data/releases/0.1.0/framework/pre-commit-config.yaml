repos:
  - repo: local
    hooks:
      - id: nightkeep
        name: nightkeep
        entry: sh -c 'exec "$(git config nightkeep.python || echo python3)" -P -m nightkeep.cli check'
        language: system
        always_run: true
        pass_filenames: false
        verbose: true
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
