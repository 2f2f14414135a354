"""An invented month in the life of a bakery's assistant: mostly noise, with a few facts worth keeping."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, timedelta

DAYS = 30

MEMORY = """\
# Memory

## People

- Odile runs the bakery and approves every order over 200 euros.
- Tobiah bakes the night shift and is never to be called before 14:00.
- 小岚负责周末的咖啡吧。

## Systems

- The order book lives in orders.sqlite on the shop's server.
- Flour comes from Millbrook on Tuesdays and Fridays.

## Current status

- Walk-in fridge: running normally
"""

REPORT = "".join(
    f"- Counted the {goods} in the {place} this morning.\n"
    for place in ("cellar", "pantry", "shop", "van", "loft", "kitchen")
    for goods in ("rye", "spelt", "salt", "sugar", "yeast", "seeds", "bags", "boxes", "trays", "tins")
)

RESIDUE = """
## Light Sleep
<!-- openclaw:dreaming:light:start -->
- Candidate: Heartbeat OK, no new orders
  - confidence: 0.62
  - evidence: memory/{day}.md:4-4
  - recalls: 0
  - status: staged
<!-- openclaw:dreaming:light:end -->
"""

_CHORES = (
    "Sent the {n} wholesale invoices that were due today.",
    "Answered {n} customer messages about opening hours.",
    "今天回复了 {n} 条顾客留言。",
    "Printed {n} shelf labels for the afternoon.",
    "TODO: chase the {n} crates that have not come back.",
)

# By age in days: (heading, entry).
_FACTS = {
    26: ("Decisions", "We decided to stop taking cake orders by phone, because details kept getting lost."),
    21: ("Work", "The label printer only accepts PDF files that are 62 mm wide."),
    18: (
        "Lessons",
        "Never restart the till server during opening hours: card payments fail until it is back.",
    ),
    15: ("Work", "The label printer only accepts PDF files that are 62 mm wide."),
    12: ("规则", "以后所有含坚果的产品都必须在标签上注明过敏原。"),
    8: ("Preferences", "Odile prefers the weekly sales report as a short table, with no charts."),
    5: ("Work", "The label printer only accepts PDF files that are 62 mm wide."),
    3: ("Work", "Fixed it by running the script again."),
}


def notes(today: date) -> Iterator[tuple[date, str]]:
    """Oldest first."""
    for age in range(DAYS - 1, -1, -1):
        day = today - timedelta(age)
        sections = {
            "Heartbeat": [f"08:00 heartbeat OK, fridge at {2 + age % 3} °C, {age * 7 % 11} open orders"],
            "Work": [_CHORES[(age + shift) % len(_CHORES)].format(n=2 + age * 5 % 9) for shift in (0, 2)],
        }
        if age in _FACTS:
            heading, entry = _FACTS[age]
            sections.setdefault(heading, []).append(entry)
        body = "".join(
            f"\n## {title}\n\n" + "".join(f"- {line}\n" for line in lines)
            for title, lines in sections.items()
        )
        yield day, f"# {day}\n{body}"
