"""The ranker that `dream` is measured against: whatever recurs on the most days."""

from datetime import date

from sklearn.feature_extraction.text import TfidfVectorizer

from nightkeep.dream.cues import shipped_cues
from nightkeep.dream.light import Rater, light_sleep
from nightkeep.dream.ranker import shipped_model
from nightkeep.dream.screening import TEMPLATE, Note
from nightkeep.dream.statements import Statement
from nightkeep.git.snapshot import Snapshot
from nightkeep.text.words import terms_of
from nightkeep.workspace.config import Config
from nightkeep.workspace.discovery import Layout, Workspace

MATCH = 0.6


def statements(snapshot: Snapshot, workspace: Workspace, first: date, last: date) -> list[Statement]:
    """The baseline is spared residue, transcripts and secrets too, so that only the ranking differs."""
    notes = (
        Note(document, file.day)
        for file in Layout(snapshot, Config()).files(workspace)
        if file.role == "note" and file.day and first <= file.day <= last
        if (document := snapshot.document(file.path))
    )
    found = light_sleep(notes, Rater(shipped_cues(), shipped_model(), workspace.settings.profile)).statements
    return [one for one in found if one.noise in (None, TEMPLATE) and len(terms_of(one.claim)) >= 3]


def most_recurring(found: list[Statement], limit: int, without: frozenset[str] = frozenset()) -> list[str]:
    """`without` holds earlier picks, which are not made again."""
    if not found or not limit:
        return []
    rows = TfidfVectorizer(analyzer=sorted).fit_transform(terms_of(one.claim) for one in found)
    matches = []
    for start in range(0, len(found), 256):
        likeness = rows[start : start + 256] @ rows.T
        matches += (likeness >= MATCH).tolil().rows.tolist()
    days = [len({found[other].day for other in near}) for near in matches]
    taken = {other for row, one in enumerate(found) if one.text in without for other in matches[row]}
    picks: list[str] = []
    for row in sorted(range(len(found)), key=lambda row: -days[row]):
        if row not in taken and len(picks) < limit:
            picks.append(found[row].text)
            taken.update(matches[row])
    return picks
