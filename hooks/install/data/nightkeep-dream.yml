name: nightkeep dream

on:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: nightkeep-dream

jobs:
  dream:
    runs-on: ubuntu-latest
    steps:
@SETUP@
      - name: Propose promotions
        run: |
          git config user.name nightkeep
          git config user.email nightkeep@users.noreply.github.com
          if git show-ref --quiet --verify refs/remotes/origin/nightkeep/dreams; then
            git branch --no-track nightkeep/dreams origin/nightkeep/dreams
          fi
          nightkeep dream
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git show-ref --quiet --verify refs/heads/nightkeep/dreams || exit 0
          [ "$(git rev-list --count HEAD..nightkeep/dreams)" -gt 0 ] || exit 0
          nightkeep check --range HEAD..nightkeep/dreams --format github
          git push --force-with-lease origin nightkeep/dreams
          if [ "$(gh pr list --head nightkeep/dreams --json number --jq length)" = 0 ]; then
            gh pr create --head nightkeep/dreams --title "Promotions to review" \
              --body "Each commit adds one fact to MEMORY.md, with its evidence."
          fi
