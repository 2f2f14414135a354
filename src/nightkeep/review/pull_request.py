"""The queue as the body of a pull request.

All text from memory stands in code, where a forge makes no mention, link, image or HTML of it. A squash may
copy the body into a commit's message, so it is also spelt as it would be there.
"""

import re
from collections.abc import Iterator

from nightkeep.git.repository import Repo
from nightkeep.review.branch import inert
from nightkeep.review.groups import grouped
from nightkeep.review.intake import is_encrypted
from nightkeep.review.listing import excerpt_of, listed
from nightkeep.review.proposal import Proposal, places
from nightkeep.review.queue import Queue
from nightkeep.secrets.scan import mask_secrets
from nightkeep.text.strings import plural, shorten, valid_unicode

_MOST_CHARS = 60_000  # GitHub refuses a body of over 65,536
_LINE_CHARS = (700, 250, 100)  # lines get shorter before any proposal is left out
_MOST_LINES = 8  # of old entries, and of one source
_SOURCES_QUOTED = 2
_OPENING = """\
{count} for the agent's memory, each in a commit of its own. Merging accepts them all. \
What one takes out moves to the archive.

**To say no** to one for good, edit this branch before you merge:

| Kind | Edit |
|---|---|
| add | Delete its line, which ends in its id. |
| retire | Put the old entry back, word for word. |
| replace, merge | Delete its line, and put the old entries back. |

Reverting its commit here does the same. So does `nightkeep reject ID` on the default branch, once pushed. \
To reword one, edit its line and keep the comment at the end.
"""


def pull_request_body(repo: Repo) -> str:
    """Return each pending proposal with its evidence, as far as they fit."""
    queue = Queue(repo)
    if not (pending := queue.having("pending")):
        return "No proposal is pending.\n"
    for width in _LINE_CHARS:
        body, left = _OPENING.format(count=plural(len(pending), "proposal")), len(pending)
        for section in _sections(queue, pending, width):
            if len(body) + len(section) > _MOST_CHARS:
                break
            body, left = body + section, left - 1
        if not left:
            return body
    return f"{body}\nMerging also accepts {left:,} more, which do not fit here. Read their commits.\n"


def _sections(queue: Queue, pending: list[Proposal], width: int) -> Iterator[str]:
    """Yield one for each proposal. The first of a group has the group's heading."""
    for group, members in grouped(pending).items():
        heading = f"\n## {group.title(len(members), _code(group.source))}\n"
        for proposal in members:
            yield f"{heading}\n{_section(queue, proposal, width)}\n"
            heading = ""


def _section(queue: Queue, proposal: Proposal, width: int) -> str:
    shown = listed(queue, proposal)
    where = places(shown.targets) or queue.memory_path(proposal.workspace)
    lead = f"`{proposal.id}` in {_code(where)}, proposed by {_code(proposal.proposed_by)}"
    if is_encrypted(queue, proposal.workspace, [proposal]):
        return f"{lead}. It is encrypted: read it with `nightkeep review`."
    rows = _first_few([("-", text) for text in shown.old])
    rows += [] if proposal.kind == "retire" else [("+", shown.text)]
    rows += [(" ", f"Why: {shown.why}")]
    rows += [(" ", f"Contradicts: {shown.corrects}")] if shown.corrects and not shown.targets else []
    for source in proposal.sources[:_SOURCES_QUOTED] if proposal.has_evidence else ():
        excerpt = excerpt_of(queue, proposal, source)
        cited = filter(excerpt.is_cited, excerpt.lines)
        rows += _first_few([(" ", f"{source.path}:{number}: {excerpt.lines[number]}") for number in cited])
    # Each line has a sign or a label in front, so none can close the fence.
    lines = (f"{sign} {_harmless(text, width)}" for sign, text in rows)
    return "\n".join([lead, "", "```diff", *lines, "```"])


def _first_few(rows: list[tuple[str, str]]) -> list[tuple[str, str]]:
    more = len(rows) - _MOST_LINES
    return [*rows[:_MOST_LINES], (" ", f"and {more:,} more")] if more > 0 else rows


def _code(text: str) -> str:
    return f"`{_harmless(text, 200).replace('`', '_')}`"


def _harmless(text: str, width: int) -> str:
    line = inert(f"| {shorten(mask_secrets(text), width)}")[2:]  # it will not start a line
    line = re.sub(r"(?<!\w)@(?=\w)", "\uff20", line)  # a commit's message has no code, so this would mention
    # GitHub's runner obeys this anywhere in a log.
    return valid_unicode(re.sub(r"##(?=\[)", "## ", line))
