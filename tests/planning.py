"""Planning a night on invented notes."""

from datetime import date, timedelta

from nightkeep.dream.plan import plan_night
from nightkeep.git.snapshot import GitSnapshot
from nightkeep.workspace.config import read_config
from nightkeep.workspace.discovery import Layout

TODAY = date(2030, 3, 20)


def note(age=0, suffix=""):
    return f"memory/{TODAY - timedelta(age)}{suffix}.md"


def bullets(*texts):
    return "".join(f"- {text}\n" for text in texts)


def daily(*texts):
    """One text a day, the last of them today."""
    return {note(age): bullets(text) for age, text in enumerate(reversed(texts))}


def plan(repo, files=None, root=".", **options):
    if files is not None:
        repo.commit(files)
    opened = repo.open()
    head = GitSnapshot.head(opened)
    config = read_config(head)
    workspace = next(found for found in Layout(head, config).workspaces() if found.root == root)
    defaults = {"as_of": TODAY, "backfill": False, "limit": 10, "embeddings": False}
    return plan_night(opened, head, workspace, config, **defaults | options)


def proposed(repo, files=None, **options):
    return [proposal.text for proposal in plan(repo, files, **options).proposals]
