"""A planned night, as `dream` prints it."""

from __future__ import annotations

from typing import Any

from nightkeep.cli.common import say
from nightkeep.dream.night import Night, noise_summary
from nightkeep.review.proposal import Proposal, Source
from nightkeep.text.secrets import mask_secrets
from nightkeep.text.strings import plural, printable, shorten

_SOURCES_NAMED = 3


def print_night(night: Night) -> None:
    where = "" if night.workspace == "." else f"{night.workspace}: "
    lines = [f"{where}Read {plural(night.notes_read, 'note')} up to {night.day}."]
    if night.themes:
        lines.append(f"Themes: {', '.join(night.themes)}")
    if night.noise:
        lines += ["Noise:", *(f"  {line}" for line in noise_summary(night))]
    if night.proposals:
        lines += ["", f"{plural(len(night.proposals), 'proposal')}:"]
    else:
        lines += ["", f"Nothing to propose: {night.why_nothing or 'no statement passed the gates'}."]
    for proposal in night.proposals:
        lines.append(f"  {proposal.id}  {proposal.text}")
        lines.append(f"{'':16}{proposal.route}, score {proposal.score:.2f}, {places(proposal.sources)}")
        if proposal.corrects:
            lines.append(f"{'':16}corrects: {shorten(mask_secrets(proposal.corrects))}")
    if night.near_misses:
        lines += ["", "Nearest misses (`nightkeep explain TEXT` says more):"]
    for miss in night.near_misses:
        lines += [f"  {shorten(mask_secrets(miss.text))}", f"      {places((miss.source,))}: {miss.reason}"]
    say("\n".join(printable(mask_secrets(line)) for line in lines))


def places(sources: tuple[Source, ...]) -> str:
    named = ", ".join(f"{source.path}:{source.line}" for source in sources[:_SOURCES_NAMED])
    return named + (f" and {len(sources) - _SOURCES_NAMED:,} more" if len(sources) > _SOURCES_NAMED else "")


def proposal_json(proposal: Proposal) -> dict[str, Any]:
    return {
        "id": proposal.id,
        "workspace": proposal.workspace,
        "text": proposal.text,
        "score": proposal.score,
        "sources": [source._asdict() for source in proposal.sources],
        "route": proposal.route,
        "signals": dict(proposal.signals),
        "corrects": proposal.corrects and mask_secrets(proposal.corrects),
    }
