"""A commit records a removal or changes the config, and no allowed signer signed it.

A local hook stops accidents, but it cannot stop an agent that has a shell, because the agent could skip the
hook or run `nightkeep rewrite` itself. To prevent that, list your SSH public keys under `signers:`, and keep
the private keys away from the agent. CI and the server then accept a removal, or a change to the config, only
in a commit that one of those keys has signed.

The list of signers is read from before the change, so a commit cannot add its own key. Without a list, the
rule does nothing. A staged change has no signature yet, so only commits are checked.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from shutil import which

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.lint import Problem, Rule
from nightkeep.loss.change import Change
from nightkeep.workspace.config import CONFIG_PATH
from nightkeep.workspace.ledger import LEDGER_PATH, NoteRemoval, Removal

_REMEDY = (
    "Set `gpg.format=ssh`, `user.signingKey` and `commit.gpgSign=true`, then `git commit --amend --no-edit`."
)


def compare(change: Change) -> Iterator[tuple[str, Problem]]:
    commit, signers = change.new.commit, change.old_config.signers
    if not signers or commit is None or change.is_uncommitted or change.is_rewind:
        return
    paths = change.own_paths()
    deeds = {CONFIG_PATH: "changes the config"} if CONFIG_PATH in paths else {}
    if LEDGER_PATH in paths and _records_a_removal(change):
        deeds[LEDGER_PATH] = "records a removal"
    if deeds and not _is_signed_by(change.new.repo, commit, signers):
        for path, deed in deeds.items():
            yield path, Problem(1, f"the commit {deed}, and no allowed signer signed it", _REMEDY)


def _is_signed_by(repo: Repo, commit: pygit2.Commit, public_keys: Sequence[str]) -> bool:
    """Return whether one of these SSH keys signed the commit."""
    from tempfile import TemporaryDirectory  # slow to import, and few repositories list signers

    # git would also accept any OpenPGP key that this machine happens to know.
    if not (commit.gpg_signature[0] or b"").startswith(b"-----BEGIN SSH SIGNATURE-----"):
        return False
    if not which("ssh-keygen"):
        raise NightkeepError("cannot verify signatures without ssh-keygen", "Install OpenSSH.")
    with TemporaryDirectory() as folder:
        allowed = Path(folder, "allowed_signers")
        allowed.write_text("".join(f"operator {' '.join(key.split()[:2])}\n" for key in public_keys))
        options = ("-c", f"gpg.ssh.allowedSignersFile={allowed}", "-c", "gpg.ssh.program=ssh-keygen")
        return repo.run(*options, "verify-commit", str(commit.id)).returncode == 0


def _records_a_removal(change: Change) -> bool:
    first, *others = map(change.added_records, change.steps)
    return any(
        isinstance(record, Removal | NoteRemoval) and all(record in added for added in others)
        for record in first
    )


RULE = Rule("unsigned-rewrite", "error", (), compare=compare, is_pinned=True, can_be_fixed_later=False)
