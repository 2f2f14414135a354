"""What one statement is to another, and what a stored fingerprint still covers."""

import pytest

from nightkeep.text.fingerprint import fingerprint, resembles
from nightkeep.text.similarity import relate

OTHER_SUBJECT = [
    ("Ravi is allergic to walnuts and almonds.", "Ines is allergic to walnuts and almonds."),
    ("Ravi is allergic to walnuts and almonds.", "Ines is very allergic to almonds and to walnuts."),
    ("Ravi is allergic to walnuts and almonds.", "Allergic to walnuts and almonds is Ines."),
    ("Note: Ravi is allergic to walnuts and almonds.", "Note: Ines is allergic to walnuts and almonds."),
    ("Ravi's invoices go to the tax office by post.", "Ines's invoices go to the tax office by post."),
    ("Always send the weekly rota to Ravi by email.", "Always send the weekly rota to Ines by email."),
    ("Jonas ist allergisch gegen Walnüsse und Mandeln.", "Lena ist allergisch gegen Walnüsse und Mandeln."),
    ("Lucía prefiere los informes cortos en papel.", "Carmen prefiere los informes cortos en papel."),
    ("O Rui prefere os relatórios curtos em papel.", "A Rita prefere os relatórios curtos em papel."),
    ("Вера предпочитает короткие голосовые сообщения.", "Борис предпочитает короткие голосовые сообщения."),
    ("小王对核桃和杏仁过敏。", "小李对核桃和杏仁过敏。"),
    ("每周的开支报表一律发给阿岚。", "每周的开支报表一律发给小舟。"),
    ("Room 1 must stay locked during the whole night.", "Room 2 must stay locked during the whole night."),
    ("Yusuf takes 5 mg of Ramipril with water.", "Yusuf takes 5 g of Ramipril with water."),
    ("Yusuf takes his Ramipril tablet in the morning.", "Yusuf takes his Ramipril tablet in the evening."),
    ("Yusuf takes his Ramipril tablet at 08:00.", "Yusuf takes his Ramipril tablet at 20:00."),
    ("Yusuf takes his Ramipril tablet at 8 am.", "Yusuf takes his Ramipril tablet at 8 pm."),
    ("Jonas nimmt seine Tablette morgens mit Wasser.", "Jonas nimmt seine Tablette abends mit Wasser."),
    ("Вера принимает таблетку утром после еды.", "Вера принимает таблетку вечером после еды."),
    ("阿岚每天早上都要吃一片降压药。", "阿岚每天晚上都要吃一片降压药。"),
]
# A fingerprint holds no signs, no endings and no order of words.
OTHER_SIGN_OR_ROLE = [
    ("Andrea drives the van to the depot.", "Andreas drives the van to the depot."),
    ("Upload it with `send_file(path)`.", "Upload it with `send_files(paths)`."),
    ("The cold room stays at -4 degrees.", "The cold room stays at 4 degrees."),
    ("The deposit is $500.", "The deposit is €500."),
    ("Alert when the load is >5.", "Alert when the load is <5."),
    ("Ravi owes Ines money.", "Ines owes Ravi money."),
    ("The bus goes from Leeds to York.", "The bus goes from York to Leeds."),
    ("Yusuf can eat figs, but is allergic to plums.", "Yusuf can eat plums, but is allergic to figs."),
    ("The tank holds 6 litres and warns at 2 litres.", "The tank holds 2 litres and warns at 6 litres."),
]


@pytest.mark.parametrize("alike_in", [None, "words", "meaning"])
@pytest.mark.parametrize(("one", "other"), OTHER_SUBJECT + OTHER_SIGN_OR_ROLE)
def test_another_name_unit_sign_time_or_role_is_another_fact(one, other, alike_in):
    assert relate(one, other, alike_in=alike_in) == relate(other, one, alike_in=alike_in) == "different"


@pytest.mark.parametrize(("rejected", "other"), OTHER_SUBJECT)
def test_a_rejection_does_not_cover_another_fact(rejected, other):
    assert not resembles(other, fingerprint(rejected))
    assert not resembles(rejected, fingerprint(other))


@pytest.mark.parametrize(
    ("rejected", "rewording"),
    [
        ("Ravi is allergic to walnuts and almonds.", "Ravi has an allergy to almonds and walnuts."),
        ("Ravi is allergic to walnuts and almonds.", "Remember that Ravi reacts to walnuts and almonds."),
        ("Never restart the billing database at noon.", "Do not reboot the billing database at noon."),
        ("Invoices go to the tax office by post.", "Send invoices to the tax office by post."),
        ("Вера предпочитает короткие голосовые сообщения.", "Короткие голосовые сообщения Вера любит."),
    ],
)
def test_a_rejection_covers_a_rewording(rejected, rewording):
    assert resembles(rewording, fingerprint(rejected))


LONG = "Noor rents the loft, and wants 900 euros by the 3rd, but never in coins. She lives in York."


@pytest.mark.parametrize(
    ("new", "old", "relation"),
    [
        ("In the morning, Noor prefers a short reply", "Noor prefers short replies in the morning.", "same"),
        ("Noor rents the loft.", LONG, "narrower"),
        ("Noor wants 900 euros by the 3rd.", LONG, "narrower"),
        ("Noor wants 900 euros by the 3rd, in cash.", LONG, "different"),
        ("Noor wants coins.", LONG, "different"),
        ("The shop closes at 16:00.", "On Sundays, the shop closes at 16:00.", "different"),
        ("The rent is 60 euros.", "The rent for the cellar is 60 euros.", "different"),
        ("Keep receipts for 90 days.", "Keep receipts for 30 days.", "corrects"),
        ("Noor does not drive the van.", "Noor drives the van.", "corrects"),
        ("Noor does not drive the van on Sundays.", "Noor drives the van.", "different"),
        ("Noor prefers coffee over tea.", "Noor prefers tea over coffee.", "corrects"),
        ("The cellar costs 60 euros.", "The studio costs 700 euros.", "different"),
        ("The key for flat 3 is lost.", "The key for flat 2 is lost.", "different"),
        ("Noor was the owner of the shop.", "Noor is the owner of the shop.", "different"),
        ("", "Noor drives the van.", "different"),
    ],
)
def test_relations(new, old, relation):
    assert relate(new, old) == relation


def test_a_name_corrects_only_after_a_word_that_announces_it():
    new, old = "Backups now go to Hetzner.", "Backups go to Wasabi."
    assert relate(new, old) == "different"
    assert relate(new, old, announced="go to Hetzner") == "corrects"
    assert relate("The cellar rent is now 60.", "The studio rent is 60.", announced="60") == "different"


@pytest.mark.parametrize(
    ("headings", "relation"),
    [
        (("Leeds shop", "York shop"), "different"),
        (("Room 1", "Room 2"), "different"),
        (("Shop", "Shop garage"), "different"),
        (("Leeds shop", "**Leeds shop**"), "same"),
        (("Leeds shop", ""), "same"),
    ],
)
def test_the_heading_is_part_of_the_subject(headings, relation):
    assert relate("The door closes at 18:00.", "The door closes at 18:00.", headings) == relation
