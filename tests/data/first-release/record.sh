#!/usr/bin/env bash
# Has the first release (e2dc55c) write a repository, and stores it beside this script as text.
# Usage: record.sh PYTHON, where PYTHON has that release installed. The result is kept, not made again.
set -euo pipefail
python=$1 here=$(cd "$(dirname "$0")" && pwd) scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME=$scratch GIT_CONFIG_NOSYSTEM=1
git config --global user.name Operator
git config --global user.email operator@example.com

nightkeep() { "$python" -P -m nightkeep.cli "$@"; }
commit() { git add --all && git commit --quiet --message "$1"; }
id_of() { git log --format='%(trailers:key=Nightkeep-Promotion,valueonly)' --grep="$1" -1 nightkeep/dreams; }
store() { mkdir -p "$(dirname "$here/$2")" && sed "s|$python|@PYTHON@|g" "$1" > "$here/$2"; }

git init --quiet --initial-branch=main --template= "$scratch/workspace"
cd "$scratch/workspace"
mkdir memory
cat > MEMORY.md <<'END'
# Memory

## People

- Odile runs the bakery.
- Bram drives the van.
- The boat is moored at the quay.

## Oven

- Oven: warm
END
echo '- Swept the yard, and oiled the gate.' > memory/2026-02-27.md
printf '## Lessons\n\n- %s\n- %s\n' \
  'Never restart the till server during opening hours: card payments fail until it is back.' \
  'Always weigh the starter before mixing, because the jars differ.' > memory/2026-03-01.md
commit 'Start'
nightkeep init
# The long periods keep the queue from going stale, whenever it is read.
cat >> .nightkeep.yaml <<'END'
mutable_sections: [Oven]
max_note_lines: 20
rules:
  line-too-long: error
dream:
  days: 36500
  stale_days: 36500
END
commit 'Set up nightkeep'

sed -i /boat/d MEMORY.md
rm memory/2026-02-27.md
nightkeep rewrite --yes --message 'Sold the boat'
seq -f '- Checked shelf %g.' 24 > memory/2026-03-02.md
nightkeep backup || true

nightkeep dream
kept=$(id_of 'till server') undone=$(id_of starter)
nightkeep accept "$kept" "$undone"
nightkeep undo "$undone"

# One proposal of this night stays pending, so no diary entry gives the rejected ones' text away.
printf '## Preferences\n\n- %s\n- %s\n- %s\n' \
  'Odile prefers the weekly sales report as a short table, with no charts.' \
  'We decided to stop accepting international deliveries on Sundays, because the couriers kept damaging packages.' \
  '以后所有含坚果的产品都必须在标签上注明过敏原。' > memory/2026-03-03.md
commit 'Notes'
nightkeep dream
nightkeep reject "$(id_of couriers)" "$(id_of 过敏原)" -m "Not for long"

git fast-export --all > "$here/history.txt"
for path in .git/hooks/* .git/config .git/info/attributes; do store "$path" "plain/${path#.git/}"; done
nightkeep init --pre-commit
store .git/config framework/config
store .pre-commit-config.yaml framework/pre-commit-config.yaml
