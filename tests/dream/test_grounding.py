import pytest

from nightkeep.dream.grounding import ungrounded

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
    (EN, "Priya wants invoices as PDF by the 5th.", "Priya"),
    (EN, "Marta wants invoices as DOCX by the 5th.", "DOCX"),
    (EN, "Marta wants invoices as PDF by the 6th.", "6"),
    (EN, "Marta wants two invoices as PDF.", "two"),
    (EN, "Marta's limit is 12,000 EUR.", "12,000"),
    (EN, "Marta wants invoices as PDF on Fridays.", "Fridays"),
    (EN, "Marta never wants invoices as PDF.", "never"),
    (EN, "Marta wants invoices as links.", "not"),
    (EN, "Marta wants invoices as links, not as PDF.", "not"),
    (EN, "Marta wants invoices as PDF at billing@example.net.", "billing@example.net"),
    (EN, "Marta approves every large purchase and all refunds.", "too little"),
    (RULE, "Restart the billing database during business hours.", "never"),
    (RULE, "The billing database may be rebooted during business hours.", "never"),
    ("Never push without asking.", "Push without asking.", "never"),
    ("Indent with tabs instead of spaces.", "Indent with spaces.", "negation"),
    ("Water the beds before sunrise.", "Water the beds after sunrise.", "turns round"),
    (DE, "Lena will Rechnungen freitags als PDF.", "Lena"),
    (DE, "Jonas will Rechnungen als PDF an Lena.", "Lena"),
    (DE, "Jonas will Rechnungen montags als PDF.", "montags"),
    (DE, "Jonas will vier Kopien.", "vier"),
    (DE, "Jonas will keine Rechnungen als PDF.", "keine"),
    (DE, "Jonas will Rechnungen per Fax.", "nicht"),
    (ES, "Carmen prefiere los informes los lunes.", "Carmen"),
    (ES, "Lucía prefiere los informes los martes.", "martes"),
    (ES, "Lucía prefiere los informes en tres páginas.", "tres"),
    (ES, "Lucía no prefiere los informes los lunes.", "no"),
    (ES, "Lucía prefiere los informes con gráficos.", "sin"),
    (PT, "O Rui quer as faturas no escritório de Lisboa.", "Lisboa"),
    (PT, "O Rui quer as faturas até dia quinze.", "quinze"),
    (PT, "O Rui não quer as faturas no escritório.", "não"),
    (PT, "O Rui quer as faturas por correio.", "não"),
    (RU, "Отчёты для Ольги нужны по пятницам.", "Ольги"),
    (RU, "Отчёты нужны по средам.", "средам"),
    (RU, "Марине нужны три отчёта.", "три"),
    (RU, "Марине не нужны отчёты по пятницам.", "не"),
    (RU, "Отчёты отправлять в Телеграм.", "никогда"),
    (ZH, "王伟喜欢周五收到简短的报告。", "王伟"),
    (ZH, "张伟喜欢在深圳收到简短的报告。", "深圳"),
    (ZH, "张伟喜欢用Slack收到简短的报告。", "Slack"),
    (ZH, "张伟喜欢周三收到简短的报告。", "周三"),
    (ZH, "张伟的报告最多五页。", "五"),
    (ZH, "张伟不喜欢简短的报告。", "不"),
    (ZH, "张伟的报告要用图表。", "不"),
]


@pytest.mark.parametrize(("source", "text"), FAIR, ids=range(len(FAIR)))
def test_a_fair_rewording_passes(source, text):
    assert ungrounded(text, source) is None


@pytest.mark.parametrize(("source", "text", "named"), UNFAIR, ids=range(len(UNFAIR)))
def test_what_the_source_lacks_is_named(source, text, named):
    assert named in (ungrounded(text, source) or "")


def test_what_the_lines_stand_under_counts():
    assert ungrounded("Marta takes oat milk.", "Takes oat milk.", ("People", "Marta")) is None
    assert ungrounded("Never deploy on Fridays.", "Deploy on Fridays", ("Never:",)) is None
    assert "stand under" in ungrounded("Deploy on Fridays.", "Deploy on Fridays", ("Don'ts",))


def test_a_first_word_is_no_name_if_the_workspace_has_it_in_lower_case():
    source, text = "Parcels go to the side door.", "Deliver parcels to the side door."
    assert ungrounded(text, source, nearby="They deliver at noon.") is None
    assert "Deliver" in ungrounded(text, source)
