"""Whatever three clones write, and whenever they sync, no line is dropped and no token is published."""

import random

import pytest

from support import TOKEN, Sandbox

FILES = ["MEMORY.md", "USER.md", "PROJECTS.md", "memory/2026-03-02.md", "memory/people.md", "DREAMS.md"]
JOBS_FILES = ["PROJECTS.md", "memory/dreaming/light.md"]
BESIDE = ["memory/state.json", "MEMORY.md.bak", "src/deploy.sh"]
STEPS = 36


def lines_of(clone, path):
    return clone.read(path).splitlines() if (clone.path / path).exists() else []


def save(clone, path, lines):
    clone.write({path: "".join(f"{line}\n" for line in lines)})


class World:
    """Three clones of one server. One has hooks, one has none, and one began its own history."""

    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.server = Sandbox.create(folder / "server", "--bare")
        hooked, joining = (Sandbox.create(folder / name) for name in ("hooked", "joining"))
        for clone in (hooked, joining):
            save(clone, "MEMORY.md", ["# Memory", "", f"- This began on the {clone.path.name} machine."])
            clone.git("remote", "add", "origin", str(self.server.path))
        hooked.nightkeep("init", "--git-init")
        hooked.nightkeep("backup", "--push")
        self.clones = [hooked, self.server.clone(folder / "bare"), joining]
        self.written = {
            ("MEMORY.md", f"- This began on the {name} machine.") for name in ("hooked", "joining")
        }

    def new_line(self):
        words = ("".join(self.random.choices("bdfgklmnprstaeiou", k=7)) for _ in range(4))
        return f"- {' '.join(words).capitalize()}."

    def add_a_line(self, clone):
        path, line = self.random.choice(FILES), self.new_line()
        lines = lines_of(clone, path)
        lines.insert(self.random.randint(min(2, len(lines)), len(lines)), line)
        save(clone, path, lines)
        self.written.add((path, line))

    def replace_a_line(self, clone):
        """A job's edit. The line that it replaces is meant to go, and the new one is not."""
        path, line = self.random.choice(JOBS_FILES), self.new_line()
        lines = lines_of(clone, path)
        self.written -= {(path, old) for old in lines[:1]}
        save(clone, path, [line, *lines[1:]])
        self.written.add((path, line))

    def write_a_token(self, clone):
        path = self.random.choice(FILES)
        save(clone, path, [*lines_of(clone, path), f"- Deploy with {TOKEN}"])
        self.sync(clone)
        save(clone, path, [line for line in lines_of(clone, path) if TOKEN not in line])

    def commit_a_token(self, clone):
        """Round the hooks. The owner then takes that commit off the branch."""
        clone.nightkeep("backup")
        before = clone.git("rev-parse", "HEAD")
        path = self.random.choice([*FILES, *BESIDE, None])
        if path:
            save(clone, path, [*lines_of(clone, path), f"- Deploy with {TOKEN}"])
        clone.commit(message="Save" if path else f"Deploy with {TOKEN}")
        assert self.sync(clone).gave(1, "holds a credential")
        clone.git("reset", "--hard", before)

    def sync(self, clone):
        return clone.nightkeep("backup", "--push", "--join")


@pytest.mark.parametrize("seed", range(6))
def test_no_line_is_dropped_and_no_token_is_published(tmp_path, seed):
    world = World(tmp_path, seed)
    actions = [world.add_a_line, world.replace_a_line, world.sync, world.write_a_token, world.commit_a_token]
    for action in world.random.choices(actions, weights=[6, 3, 4, 1, 1], k=STEPS):
        action(world.random.choice(world.clones))
    for clone in world.clones * 2:
        outcome = world.sync(clone)
        assert outcome.code == 0, outcome.text
    for clone in world.clones:
        assert {(path, line) for path, line in world.written if line not in lines_of(clone, path)} == set()
        assert clone.git("rev-parse", "HEAD") == world.server.git("rev-parse", "main")
    assert TOKEN not in world.server.git("cat-file", "--batch-all-objects", "--batch")
