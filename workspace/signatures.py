"""Verifying a commit's SSH signature, through git."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

import pygit2

from nightkeep.workspace.errors import NightkeepError
from nightkeep.workspace.repository import Repo


def is_signed_by(repo: Repo, commit: pygit2.Commit, public_keys: Sequence[str]) -> bool:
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
