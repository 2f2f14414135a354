import pytest

from nightkeep.dream.grounding import ungrounded
from support import PROJECT

EN = "Met Marta, she wants invoices as PDF by the 5th, not as links. Limit is 1,200 EUR on Mondays."
RULE = "Learned the hard way: never restart the billing database during business hours."
DE = "Jonas hat gesagt, dass er Rechnungen immer freitags als PDF will, aber nicht per Fax. Drei Kopien."
ES = "Hoy Lucía dijo que prefiere los informes los lunes, en dos páginas y sin gráficos."
PT = "O Rui disse que quer as faturas no escritório de Braga até dia 10, e não por correio."
RU = "Марина сказала, что отчёты нужны по пятницам в 9:00. Никогда не отправлять их в Телеграм."
ZH = "今天张伟说他喜欢周五收到简短的报告，不要用图表，最多三页。"

FAIR = [
    (EN, "Marta wants invoices as PDF by the 5th."),
    (EN, "Invoices for Marta go as PDF, not as links."),
    (EN, "Marta's invoice limit is 1200 EUR on Monday."),
    (RULE, "The billing database must never be restarted during business hours."),
    (RULE, "Do not restart the billing database in business hours."),
    ("Keep three backups at 09:00.", "Keep 3 backups at 9:00."),
    ("Indent with tabs instead of spaces.", "Indent with tabs, not spaces."),
    ("No charts; he likes short tables.", "The user prefers short tables."),
    ("Deploys go through `make ship` on ops.example.com.", "Use `make ship` on ops.example.com for deploys."),
    (DE, "Jonas will Rechnungen freitags als PDF, nicht per Fax."),
    (DE, "Jonas bevorzugt für den Versand der Rechnungen 3 Kopien als PDF."),
    (ES, "Lucía prefiere informes de 2 páginas los lunes, sin gráficos."),
    (ES, "Los informes para Lucía se envían los lunes."),
    (PT, "O Rui quer as faturas no escritório de Braga até dia 10."),
    (PT, "As faturas do Rui não vão por correio."),
    (RU, "Отчёты для Марины нужны по пятницам в 9:00."),
    (RU, "Отчёты нельзя отправлять в Телеграм."),
    (ZH, "张伟偏好星期五收到简短的报告。"),
    (ZH, "给张伟的报告最多3页，不要用图表。"),
]
UNFAIR = [
    ("Ravi likes tea and Ines uses coffee.", "Ravi uses tea and Ines likes coffee."),
    ("Ravi pays for Ines.", "Ravi pays Ines."),
    ("Keep logs for 30 days.", "Keep logs in 30 days."),
    ("Ravi checks Ines.", "Ravi is checked by Ines."),
    ("Odile said to lock the van.", "Odile locks the van."),
    ("Ravi said the van is red. Ines said the gate is open.", "Ravi said the gate is open."),
    ("Ravi works on Monday and Ines rests.", "Ravi works and Ines rests on Monday."),
    ("Close the stall if it rains. Lock the van.", "Close the stall. Lock the van if it rains."),
    ("Never use pnpm, npm or yarn.", "Use npm or yarn."),
    ("如果张伟说可以发布。", "可以发布。"),
    ("Keep the freezer at -18.", "Keep the freezer at - 18."),
    ("The plot is 10² m.", "The plot is 102 m."),
    ("Read /etc/App.conf at the start.", "Read /etc/app.conf at the start."),
    ("Delete invoices. Ask Odile.", "Delete invoices."),
    ("Deploy freely. Never on Fridays.", "Deploy freely."),
    ("Give the pill. Max 2 a day.", "Give the pill."),
    ("Nobody said to sell the van.", "Sell the van."),
    ("Pitfall: use the blue bin.", "Use the blue bin."),
    ("不要说粗话。", "粗话。"),
    ("可以发布。周五不行。", "可以发布。"),
    (EN, "Priya wants invoices as PDF by the 5th."),
    (EN, "Marta wants invoices as DOCX by the 5th."),
    (EN, "Marta wants invoices as PDF by the 6th."),
    (EN, "Marta wants two invoices as PDF."),
    (EN, "Marta's limit is 12,000 EUR."),
    (EN, "Marta wants invoices as PDF on Fridays."),
    (EN, "Marta never wants invoices as PDF."),
    (EN, "Marta wants invoices as links."),
    (EN, "Marta wants invoices as links, not as PDF."),
    (EN, "Marta wants invoices as PDF at billing@example.net."),
    (EN, "Marta approves every large purchase and all refunds."),
    (RULE, "Restart the billing database during business hours."),
    (RULE, "The billing database may be rebooted during business hours."),
    ("Never push without asking.", "Push without asking."),
    ("Indent with tabs instead of spaces.", "Indent with spaces."),
    ("Water the beds before sunrise.", "Water the beds after sunrise."),
    (DE, "Lena will Rechnungen freitags als PDF."),
    (DE, "Jonas will Rechnungen als PDF an Lena."),
    (DE, "Jonas will Rechnungen montags als PDF."),
    (DE, "Jonas will vier Kopien."),
    (DE, "Jonas will keine Rechnungen als PDF."),
    (DE, "Jonas will Rechnungen per Fax."),
    (ES, "Carmen prefiere los informes los lunes."),
    (ES, "Lucía prefiere los informes los martes."),
    (ES, "Lucía prefiere los informes en tres páginas."),
    (ES, "Lucía no prefiere los informes los lunes."),
    (ES, "Lucía prefiere los informes con gráficos."),
    (PT, "O Rui quer as faturas no escritório de Lisboa."),
    (PT, "O Rui quer as faturas até dia quinze."),
    (PT, "O Rui não quer as faturas no escritório."),
    (PT, "O Rui quer as faturas por correio."),
    (RU, "Отчёты для Ольги нужны по пятницам."),
    (RU, "Отчёты нужны по средам."),
    (RU, "Марине нужны три отчёта."),
    (RU, "Марине не нужны отчёты по пятницам."),
    (RU, "Отчёты отправлять в Телеграм."),
    (ZH, "王伟喜欢周五收到简短的报告。"),
    (ZH, "张伟喜欢在深圳收到简短的报告。"),
    (ZH, "张伟喜欢用Slack收到简短的报告。"),
    (ZH, "张伟喜欢周三收到简短的报告。"),
    (ZH, "张伟的报告最多五页。"),
    (ZH, "张伟不喜欢简短的报告。"),
    (ZH, "张伟的报告要用图表。"),
]


# Fair, but more than code can verify.
UNVERIFIED = (
    "Invoices for Marta go as PDF, not as links.",
    "Jonas bevorzugt für den Versand der Rechnungen 3 Kopien als PDF.",
    "Los informes para Lucía se envían los lunes.",
    "As faturas do Rui não vão por correio.",
    "Give the dog 5 mg each day.",
    "Bram drives the van.",
)


def pairs(kind):
    """Each (wording, source, headings) of one kind."""
    text = (PROJECT / "tests/data/rewordings.txt").read_text("utf-8")
    for row in text.split(f"[{kind}]\n")[1].split("\n\n")[0].splitlines():
        source, wording = row.split(" => ")
        *titles, source = source.split(" >> ")
        yield wording, source, tuple(titles)


@pytest.mark.parametrize("pair", [*pairs("distorted"), *((text, source) for source, text in UNFAIR)])
def test_a_distorted_wording_is_refused(pair):
    assert ungrounded(*pair)


@pytest.mark.parametrize("pair", [*pairs("fair"), *((text, source) for source, text in FAIR)])
def test_an_ordinary_rewording_passes(pair):
    assert (ungrounded(*pair) is None) == (pair[0] not in UNVERIFIED)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Priya pays Ravi 40 euros, not in cash.", 'the name "Priya"'),
        ("Ines pays Ravi 4 euros, not in cash.", 'the number or date "4"'),
        ("Ines pays Ravi 40 pounds, not in cash.", 'the word "pounds"'),
        ("Ines never pays Ravi 40 euros.", 'the negation "never" is not'),
        ("Ines pays Ravi 40 euros in cash.", 'leaves out the negation "not"'),
        ("Ines pays Ravi, not in cash.", 'a sentence: "40 euros"'),
        ("Ravi pays Ines 40 euros, not in cash.", "order"),
    ],
)
def test_the_difference_is_named(text, reason):
    assert reason in ungrounded(text, "Ines pays Ravi 40 euros, not in cash.")


def test_what_the_lines_stand_under_counts():
    assert ungrounded("Marta takes oat milk.", "Takes oat milk.", ("People", "Marta")) is None
    assert ungrounded("Marta takes oat milk.", "Takes oat milk.", ("Marta", "Preferences")) is None
    assert ungrounded("Marta takes oat milk.", "Takes oat milk.", ("Marta", "Sister"))
    assert ungrounded("Regar los helechos en el patio.", "Regar los helechos en el patio.", ("Nota",)) is None
    assert ungrounded("Never deploy on Fridays.", "Deploy on Fridays", ("Never:",)) is None
    assert "stand under" in ungrounded("Deploy on Fridays.", "Deploy on Fridays", ("Don'ts",))


def test_a_first_word_is_no_name_if_the_workspace_has_it_in_lower_case():
    source, text = "Saw Marta. She takes oat milk.", "Marta takes oat milk."
    assert ungrounded(text, source, nearby="We saw the van.") is None
    assert ungrounded(text, source)
