# always_run, because pre-commit skips a hook with `files:` when a change only deletes.
# verbose, because it hides the warnings of a hook that passes.
- id: nightkeep
  name: nightkeep
  description: All of nightkeep's rules, in one process.
  entry: nightkeep check
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]

- id: nightkeep-fix
  name: nightkeep-fix
  description: As nightkeep, but first fixes what it can in a commit. Use one or the other.
  entry: nightkeep check --fix
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]

- id: memory-append-only
  name: memory-append-only
  description: Refuse a change that loses an entry of MEMORY.md.
  entry: nightkeep check --rule memory-append-only
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]

- id: note-too-long
  name: note-too-long
  description: Refuse a daily note that grows past its line limit.
  entry: nightkeep check --rule note-too-long
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]

- id: dream-residue
  name: dream-residue
  description: Refuse staged dream output in a daily note or MEMORY.md.
  entry: nightkeep check --rule dream-residue
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
