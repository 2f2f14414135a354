"""A commit records a removal or changes the config, and no allowed signer signed it.

A local hook stops accidents, not an agent with a shell: it could skip the hook, or run `nightkeep rewrite`
itself. List the operator's SSH public keys under `signers:`, keep the private keys away from the agent, and
CI and the server accept removals, and changes to the config, only in commits that one of those keys signed.
The list comes from the old side. Without a list the rule does nothing. A staged change has no signature
yet, so only commits are checked.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from shutil import which

import pygit2

from nightkeep.errors import NightkeepError
from nightkeep.git.repository import Repo
from nightkeep.lint.rule import Problem, Rule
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
