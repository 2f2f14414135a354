"""Turning the findings of the `secret` rule into one for each credential, since each is revoked once."""

from collections.abc import Hashable, Iterable

from nightkeep.lint.rule import Finding


def by_credential(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings, with each repeat of a credential moved into the `also` of its first finding."""
    kept: list[Finding] = []
    first_with: dict[Hashable, int] = {}  # for each credential, the index in `kept` of its first finding
    for finding in findings:
        keys = [(finding.severity, key) for key in finding.keys] if finding.rule == "secret" else []
        place = (finding.path, finding.line)
        for index in {first_with[key] for key in keys if key in first_with}:
            first = kept[index]
            if place not in ((first.path, first.line), *first.also):
                kept[index] = first._replace(also=(*first.also, place))
        new_keys = [key for key in keys if key not in first_with]
        first_with |= dict.fromkeys(new_keys, len(kept))
        if new_keys or not keys:
            kept.append(finding)
    return kept
