import subprocess
import sys

import pytest

from nightkeep.text.similarity import letter_runs, overlap, relate
from nightkeep.text.words import names_in, terms_of, wording


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("deploy", "deploys", True),
        ("contract", "contrast", False),
        ("internal", "internet", False),
        ("die Rechnung und der Vertrag", "die Rechnungen und die Verträge", True),
        ("la factura del cliente", "las facturas de los clientes", True),
        ("uma fatura da loja", "as faturas das lojas", True),
        ("резервная копия", "резервные копии", True),
    ],
)
def test_stems(one, other, is_same):
    assert (terms_of(one) == terms_of(other)) is is_same


def test_no_denies_nothing_in_portuguese():
    assert not wording("O relatório fica no servidor da loja.").negated
    assert wording("El informe no está en el servidor.").negated


@pytest.mark.parametrize(
    ("shorter", "longer", "expected"),
    [
        ("Mara prefers short replies in the morning", "Mara prefers a short reply in mornings", True),
        ("The job must not touch the archive folder", "The job shouldn't touch the archive folder", True),
        (
            "The nightly job should touch the old archive",
            "The nightly job shouldn't touch the old archive",
            False,
        ),
        ("Project 2 item 1 is due soon", "Project 1 item 2 is due soon", False),
        ("Mara prefers tea over coffee", "Mara prefers coffee over tea", False),
        ("Send the rota only on Mondays", "Send the rota always on Mondays", False),
        ("周末可以发布新版本到生产环境", "周末不可以发布新版本到生产环境", False),
    ],
)
def test_the_same_words_in_another_form(shorter, longer, expected):
    assert (relate(shorter, longer) == "same") is expected


@pytest.mark.parametrize(
    ("old", "new", "unrelated"),
    [
        ("Mara prefers short replies", "Mara prefers very short replies now", "The boiler is in the cellar"),
        ("周末不要发布新版本", "周末尽量不要发布版本", "锅炉在地下室里面"),
        ("- [ ] tea", "- [x] Tea", "- [ ] jam"),
    ],
)
def test_overlap_pairs_a_line_with_its_rewording(old, new, unrelated):
    old, new, unrelated = map(letter_runs, (old, new, unrelated))
    assert overlap(old, new) > 0.4 > 0.2 > overlap(old, unrelated)


def test_letter_runs_load_no_stemmer():
    code = "import sys, nightkeep.text.similarity as s; s.letter_runs('one'); print(*sys.modules)"
    assert "snowball" not in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize(
    ("text", "names"),
    [("Rule: (Ask Odile)", ["Odile"]), ("Ask Odile: ( =: (", ["Odile"]), ("x " + "=: (" * 50_000, [])],
    ids=["marks before a word", "marks at the end", "nothing but marks"],
)
def test_marks_do_not_hide_where_a_sentence_starts(text, names):
    assert names_in(text) == names
