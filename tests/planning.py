"""Planning a night on invented notes."""

from datetime import date, timedelta

from nightkeep.dream.night import DreamOptions, Sleep, plan_night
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


def plan(repo, files=None, root=".", limit=10, pending=(), declined=(), **options):
    if files is not None:
        repo.commit(files)
    head = GitSnapshot.head(repo.open())
    layout = Layout(head, read_config(head))
    sleep = Sleep(layout, layout.workspace(root), DreamOptions(**{"as_of": TODAY} | options))
    return plan_night(sleep, limit, pending, declined)


def proposed(repo, files=None, **options):
    return [proposal.text for proposal in plan(repo, files, **options).proposals]
