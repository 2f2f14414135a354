#!/usr/bin/env bash
# Has a release write a repository, and stores it as text in a folder beside this script.
# Usage: record.sh PYTHON VERSION, where PYTHON has that release installed. The result is kept, not made again.
# 0.1.0 is commit e2dc55c, and 0.2.0 is commit 9867c22.
set -euo pipefail
python=$1 here=$(cd "$(dirname "$0")" && pwd)/$2 scratch=$(mktemp -d)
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
  'Never restart the till server during opening hours: card payments would fail.' \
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

if [ "$2" != 0.1.0 ]; then # the records of a small edit and of a held wipe, on a branch of their own
  git switch --quiet --create held
  sed -i 's/drives the van/drives the new van/' MEMORY.md
  nightkeep backup
  echo '- Rent is due.' > MEMORY.md
  nightkeep backup || true
  git switch --quiet --force main
fi

mkdir -p "$here"
git fast-export --all > "$here/history.txt"
for path in .git/hooks/* .git/config .git/info/attributes; do store "$path" "plain/${path#.git/}"; done
nightkeep init --pre-commit
store .git/config framework/config
store .pre-commit-config.yaml framework/pre-commit-config.yaml
