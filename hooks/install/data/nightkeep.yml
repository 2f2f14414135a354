name: nightkeep

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
@SETUP@
      - name: Fetch the tip that a force push replaced
        if: github.event.forced
        env:
          BEFORE: ${{ github.event.before }}
        run: git fetch origin "$BEFORE"
      - name: Check memory
        run: nightkeep check --ci --format github
