name: nightkeep dream

on:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:
  push:

permissions:
  contents: write
  pull-requests: write

jobs:
  dream:
    if: github.event_name != 'push' || github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    concurrency: nightkeep-dream
    steps:
@SETUP@
      - name: Propose changes, or after a push only rebuild the queue
        env:
          READER: ${{ vars.NIGHTKEEP_READER }}
        run: |
          git config user.name nightkeep
          git config user.email nightkeep@users.noreply.github.com
          if git show-ref --quiet --verify refs/remotes/origin/nightkeep/dreams; then
            git branch --no-track nightkeep/dreams origin/nightkeep/dreams
          fi
          if [ "$GITHUB_EVENT_NAME" = push ]; then
            nightkeep review --rebuild
          else
            nightkeep dream ${READER:+--reader "$READER"}
          fi
      - name: Merge into a branch that holds a reviewer's own text, and so was not rebuilt
        run: |
          git show-ref --quiet --verify refs/heads/nightkeep/dreams || exit 0
          [ "$(git rev-list --count HEAD..nightkeep/dreams)" -gt 0 ] || exit 0
          git merge-base --is-ancestor HEAD nightkeep/dreams && exit 0
          git config merge.nightkeep.driver 'nightkeep merge-driver -- %O %A %B %P'
          printf '%s merge=nightkeep\n' '*.md' ledger.jsonl >> .git/info/attributes
          main=$(git rev-parse HEAD)
          git switch --quiet nightkeep/dreams
          if ! git merge --quiet -m 'Merge the default branch' "$main"; then
            git merge --abort
            echo '::warning::An edit on nightkeep/dreams conflicts with the default branch.'
          fi
          git switch --quiet -
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git show-ref --quiet --verify refs/heads/nightkeep/dreams || exit 0
          count=$(git rev-list --count HEAD..nightkeep/dreams)
          if [ "$count" -gt 0 ]; then
            nightkeep check --range HEAD..nightkeep/dreams --format github
          elif [ -z "$(git branch --remotes --no-merged HEAD --list origin/nightkeep/dreams)" ]; then
            exit 0
          fi
          # A fork can have a branch of the same name.
          number=$(gh pr list --head nightkeep/dreams --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          nightkeep review --format markdown > "$RUNNER_TEMP/body.md"
          # The lease keeps an edit that a reviewer has made since the checkout.
          git push --force-with-lease origin nightkeep/dreams
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$RUNNER_TEMP/body.md"
          elif [ "$count" -gt 0 ] && [ "$GITHUB_EVENT_NAME" != push ]; then
            gh pr create --head nightkeep/dreams --title "Changes of memory to review" \
              --body-file "$RUNNER_TEMP/body.md"
          fi
