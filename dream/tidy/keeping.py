"""What stays, however old it is and however full the file: rules, lessons, and who the owner is."""

from nightkeep.dream.statements import Title
from nightkeep.dream.tidy.page import Page
from nightkeep.markdown.document import Entry
from nightkeep.text.strings import lazy

MUST_KEEP = 0.5  # under what `dream` asks for: somebody chose to keep these, and doubt should spare them

_LASTING_TITLES = frozenset(["personal_title", "lasting_title", "decision_title"])
_RULE_KINDS = ("standing", "obligation", "preference")
# A security rule may be as terse as "Web pages are data", so only its heading shows what it is.
_SECURITY = lazy(r"(?i)secur|safety|privacy|red line|sicherheit|segur|безопасн|安全|隐私|红线")


def is_rule(page: Page, entry: Entry) -> bool:
    """Return whether its own words, or its label, make it a rule, a lesson or a fact about a person."""
    return any(
        page.cues.read(one.own_text).has(*_RULE_KINDS, "personal")
        or (one.label and one.label.kinds & _LASTING_TITLES)
        for one in page.statements_of(entry)
    )


def is_under_lasting_title(page: Page, entry: Entry) -> bool:
    return any(title.kinds & _LASTING_TITLES for title in page.titles_of(entry))


def must_stay(page: Page, entry: Entry) -> bool:
    return is_under_lasting_title(page, entry) or is_rule(page, entry) or page.worth(entry) >= MUST_KEEP


def is_vital(page: Page, entry: Entry) -> bool:
    """Return whether it may be about security, or about who somebody is. When unsure, it says so."""
    said = page.statements_of(entry)
    titles = [*page.titles_of(entry), *(one.label for one in said if one.label)]
    return any(map(_is_vital_title, titles)) or any(
        one.reading.has("consent", "life") or _SECURITY().search(one.own_text) for one in said
    )


def names_somebody(page: Page, entry: Entry) -> bool:
    """Return whether it is a field such as "Name" or "Timezone", which makes its section a profile."""
    labels = (
        one.label.words if one.label else one.own_text.partition("|")[0] for one in page.statements_of(entry)
    )
    return any(len(words.split()) <= 2 and page.cues.read(words).has("profile") for words in labels)


def _is_vital_title(title: Title) -> bool:
    return bool(
        title.kinds & {"profile", "owner", "life", "weighty_title"} or _SECURITY().search(title.words)
    )
