"""The last version of each note that was seen while the agent trusted it.

The agent's record holds only its latest write, so once a note is untrusted nothing else can show which of
its lines came before. Like that record, this one is local, and never leaves the clone.
"""

from collections.abc import Collection

from pygit2.enums import FileMode

from nightkeep.agents import trust_records
from nightkeep.git.local import write_private
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import File, GitSnapshot
from nightkeep.markdown.document import Document
from nightkeep.text.strings import digest
from nightkeep.workspace.discovery import Workspace

_FOLDER = "trusted"  # a file for each note, which holds the id of a blob


def witness_trusted(repo: Repo, workspace: Workspace, paths: Collection[str]) -> None:
    """Remember the committed version of each note, if it is what the agent last wrote and trusts."""
    head = GitSnapshot.head(repo)
    for path, record in trust_records(repo, workspace.root, paths).items():
        if path in paths and (file := head.file(path)) and record.vouches_for(head.read(path)):
            write_private(repo, _FOLDER, _name(path), file.id.encode())


def last_trusted(repo: Repo, path: str) -> Document | None:
    """Return the version that `witness_trusted` last saw, if git still has it."""
    record = repo.private_path(_FOLDER, _name(path))
    blob_id = record.read_text() if record.exists() else ""
    if not blob_id or blob_id not in repo.objects.odb:
        return None
    return GitSnapshot(repo, repo.head, {path: File(blob_id, FileMode.BLOB)}).document(path)


def _name(path: str) -> str:
    return digest(path)
