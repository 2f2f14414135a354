import pytest

from nightkeep.review.evidence import with_evidence
from nightkeep.review.targets import targetable, tidy_proposal


@pytest.fixture
def finding(monkeypatch):
    """Makes each night find these: a kind, the targets' texts, the new text, and any evidence."""

    def find(*wanted, path=None):
        def faults(layout, workspace, today, *_):
            document = layout.snapshot.document(path or workspace.memory_path(layout.snapshot))
            for kind, texts, text, *evidence in wanted:
                by_text = {entry.text: entry for entry in targetable(document)}
                if by_text.keys() >= {*texts, *evidence}:
                    entries = [by_text[each] for each in texts]
                    proposal = tidy_proposal(
                        kind, workspace.root, document, entries, "expired", "it is over", text
                    )
                    yield with_evidence(
                        proposal, [(document, by_text[each].line, by_text[each].end) for each in evidence]
                    )

        monkeypatch.setattr("nightkeep.dream.run.plain_faults", faults)

    return find
