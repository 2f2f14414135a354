from datetime import date

import pytest

from nightkeep.dream.cues import shipped_cues
from nightkeep.dream.endings import end_of, supersedes
from nightkeep.dream.statements import Statement
from nightkeep.review.proposal import Source

WRITTEN = date(2030, 3, 11)


@pytest.mark.parametrize(
    "text",
    [
        "Never book deliveries until Friday, because the van is away.",
        "Do not deploy before 2030-03-15.",
        "Always route calls to Noor from 2030-03-01 to 2030-03-04.",
        "Always route calls to Noor between 3 March and 9 March.",
        "Preference: Odile prefers no calls this week.",
        "Never call Odile today.",
        "This week, always lock the side door.",
        "Always use the spare kiln through March 14.",
        "Always use the spare kiln until the end of the month.",
        "Always use the spare kiln until the 14th.",
        "Always ask Bram until Odile is back.",
        "Never ship abroad for the next two weeks.",
        "Never open the shop on 2030-03-18.",
        "Always use the side door for now.",
        "Never open the shop on March 18, 2030.",
        "Do not ship before Friday.",
        "Always close early until the end of December.",
        "Siempre llamar a Noor del 12 al 19 de marzo.",
        "周五之前不要安排送货。",
        "本周一律走侧门。",
        "3月15日前一律使用备用窑。",
        "一律把电话转给阿岚，直到2030年3月14日。",
        "Bis Freitag niemals Lieferungen buchen.",
        "Immer die Seitentür nutzen, bis zum 14.03.2030.",
        "Diese Woche immer die Seitentür nutzen.",
        "Nunca reservar entregas hasta el viernes.",
        "Siempre pasar las llamadas a Noor hasta el 14 de marzo.",
        "Odile prefiere no recibir llamadas esta semana.",
        "Nunca marcar entregas até sexta-feira.",
        "Usar sempre a porta lateral até 14/03/2030.",
        "Никогда не заказывать доставку до пятницы.",
        "На этой неделе всегда звонить Вере.",
        "Всегда использовать запасную печь до 14 марта.",
        "Never book deliveries for two weeks.",
        "For 10 days, always water the seedlings twice.",
        "Always route calls to Noor while Odile is away.",
        "During Odile's leave, always send invoices to Bram.",
        "Always ask Bram until Odile returns.",
        "Never ship abroad for a couple of days.",
        "Never push to main until the end of the sprint.",
        "Zwei Wochen lang niemals Lieferungen buchen.",
        "Für drei Tage immer die Seitentür nutzen.",
        "Solange Odile im Urlaub ist, immer Bram fragen.",
        "Nunca reservar entregas durante dos semanas.",
        "Mientras Odile esté de vacaciones, siempre preguntar a Bram.",
        "Nunca marcar entregas durante duas semanas.",
        "Enquanto a Odile estiver de férias, perguntar sempre ao Bram.",
        "Nunca ligar à Odile até dia 20.",
        "В течение двух недель никогда не заказывать доставку.",
        "Пока Вера в отпуске, всегда спрашивать Бориса.",
        "两周内不要安排送货。",
        "阿岚休假期间，电话一律转给小林。",
    ],
)
def test_a_rule_with_an_end(text):
    assert end_of(text, WRITTEN, shipped_cues())


@pytest.mark.parametrize(
    "text",
    [
        "Always send the rota by Friday.",
        "The shop is open Monday through Friday.",
        "Never merge until the tests pass.",
        "Never call Odile until 10:00.",
        "Each week, keep the orders open until Thursday.",
        "Never restart the pump, because it flooded the cellar today.",
        "Lesson learned today: always prime the pump.",
        "Odile decided today that invoices go out on paper.",
        "From tomorrow, always use the side door.",
        "Starting 2030-04-01, always add the tax number to invoices.",
        "Rule (2030-03-11): always prime the pump.",
        "Rule set by Odile on 2030-03-10.",
        "Taxes must be filed by 31 May.",
        "Always wait until Odile may answer.",
        "Odile told me today that she prefers tea.",
        "Odile was born on 1990-05-03.",
        "Always pin the firmware to 2.14.",
        "Always save reports to reports/2030-03-20.md.",
        "每周五之前必须发送排班表。",
        "周一到周五不要在早上打电话。",
        "从今天起一律走侧门。",
        "Der Laden ist Montag bis Freitag geöffnet.",
        "La tienda abre de lunes hasta el viernes.",
        "Магазин работает с понедельника до пятницы.",
        "Never restart the greenhouse controller while irrigation is running, because the valves stay open.",
        "Never fire the kiln until the glaze is dry.",
        "Always keep receipts for 30 days.",
        "Always freeze the dough for three days.",
        "Always let the clay dry for two days before firing.",
        "Whenever Odile is away, always route calls to Noor.",
        "Never call Odile while she is driving.",
        "Always send the rota through Slack on Monday.",
        "Temporary files must always go in the scratch folder.",
        "If the pump trips, never restart it for two hours.",
        "Never book deliveries for two days after a firing.",
        "Belege immer zwei Wochen lang aufbewahren.",
        "Niemals den Ofen öffnen, solange er heiß ist.",
        "Siempre guardar los recibos durante dos semanas.",
        "Guardar sempre os recibos durante duas semanas.",
        "Всегда хранить чеки в течение двух недель.",
        "Всегда отвечать клиентам в течение двух дней.",
        "客户邮件必须在两天内回复。",
        "烧窑期间不要开门。",
    ],
)
def test_a_rule_without_one(text):
    assert end_of(text, WRITTEN, shipped_cues()) is None


def test_an_end_names_its_words_and_its_day():
    assert end_of("Never ship before 2030-03-15.", None, shipped_cues()) == (
        "before 2030-03-15",
        date(2030, 3, 15),
        True,
    )


def withdraws(later, earlier):
    new, old = (Statement(text, shipped_cues(), Source("", 1, 1), WRITTEN) for text in (later, earlier))
    return supersedes(new, old.claim)


MODEL = "Decision: always use the model falcon-mini for recall, because heron-large times out."
INVOICES = "Rule: always send invoices through Papermill."
FRIDAYS = "Never deploy the shop on Fridays."


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (MODEL, "Switched recall to the model osprey-pro; falcon-mini is no longer used."),
        (MODEL, "Switched recall to osprey-pro."),
        (MODEL, "Replaced falcon-mini with osprey-pro."),
        (INVOICES, "Odile dropped the rule about sending invoices through Papermill."),
        (INVOICES, "The Papermill rule no longer applies."),
        (INVOICES, "We stopped using Papermill."),
        (INVOICES, "We don't send invoices through Papermill anymore."),
        (INVOICES, "Moved from Papermill to Billfox."),
        (INVOICES, "Invoices now go through Billfox."),
        (INVOICES, "From now on, send invoices through Billfox."),
        (INVOICES, "Never send invoices through Papermill."),
        (INVOICES, "Papermill has been replaced by Billfox."),
        (INVOICES, "Send invoices through Billfox instead of Papermill."),
        (INVOICES, "Correction: always send invoices through Billfox."),
        (FRIDAYS, "Odile lifted the ban on Friday deploys."),
        (FRIDAYS, "Deploying the shop on Fridays is fine now."),
        ("Always keep receipts for 30 days.", "Always keep receipts for 90 days."),
        ("Odile prefers voice notes.", "Odile no longer wants voice notes."),
        ("规则：发票一律通过 Papermill 发送。", "阿岚取消了通过 Papermill 发送发票的规则。"),
        ("规则：发票一律通过 Papermill 发送。", "发票改用 Billfox 发送。"),
        ("以后周报一律用表格发给阿岚。", "周报不再用表格了。"),
        (
            "Regel: Rechnungen immer über Papermill senden.",
            "Rechnungen werden nicht mehr über Papermill gesendet.",
        ),
        ("Regel: Rechnungen immer über Papermill senden.", "Die Regel zu Papermill wurde aufgehoben."),
        ("Regel: Rechnungen immer über Papermill senden.", "Wir sind von Papermill auf Billfox umgestiegen."),
        ("Regla: siempre enviar las facturas por Papermill.", "Ya no enviamos las facturas por Papermill."),
        (
            "Regla: siempre enviar las facturas por Papermill.",
            "Odile eliminó la regla de enviar facturas por Papermill.",
        ),
        ("Regra: enviar sempre as faturas pelo Papermill.", "Já não enviamos as faturas pelo Papermill."),
        ("Regra: enviar sempre as faturas pelo Papermill.", "Mudámos as faturas para o Billfox."),
        (
            "Правило: всегда отправлять счета через Papermill.",
            "Вера отменила правило про счета через Papermill.",
        ),
        ("Правило: всегда отправлять счета через Papermill.", "Papermill больше не используем."),
        (INVOICES, "Got rid of Papermill."),
        (INVOICES, "Invoices are now sent through Billfox."),
        (INVOICES, "As of today, invoices go through Billfox, not Papermill."),
        (
            INVOICES,
            "We quit Papermill because their fees went up again last winter and support never answers.",
        ),
        ("Always use Postgres 14 for staging.", "Staging is now on Postgres 16."),
        ("The staging database listens on port 5432.", "Staging database port is now 6543."),
        (FRIDAYS, "Friday deploys are OK now."),
        ("Regel: Rechnungen immer über Papermill senden.", "Rechnungen laufen jetzt über Billfox."),
        ("Regel: Rechnungen immer über Papermill senden.", "Odile hat die Papermill-Regel gestrichen."),
        ("Regla: siempre enviar las facturas por Papermill.", "Las facturas ahora van por Billfox."),
        ("Regra: enviar sempre as faturas pelo Papermill.", "Trocamos o Papermill pelo Billfox."),
        ("Правило: всегда отправлять счета через Papermill.", "Счета теперь отправляем через Billfox."),
        ("规则：发票一律通过 Papermill 发送。", "发票现在走 Billfox。"),
        ("Никогда не деплоить по пятницам.", "По пятницам теперь разрешено деплоить."),
    ],
)
def test_withdrawn(earlier, later):
    assert withdraws(later, earlier)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (MODEL, "heron-large is no longer used."),
        (MODEL, "Switched recall from heron-large to falcon-mini."),
        (MODEL, "Switched the laptop to the model osprey-pro for drafts."),
        (INVOICES, "Papermill is no longer slow."),
        (INVOICES, "Sent three invoices through Papermill."),
        (INVOICES, "Odile dropped the rule about sending invoices through Billfox."),
        (INVOICES, "Moved from Billfox to Papermill."),
        (INVOICES, "Moved the invoices to the archive."),
        (INVOICES, "Billfox has been replaced by Papermill."),
        (INVOICES, "Send invoices through Papermill instead of Billfox."),
        (
            "Always reuse the cart instead of ordering deliveries.",
            "Then reuse the big cart instead of ordering new deliveries.",
        ),
        (
            "Always use the shared cart and reuse it, instead of ordering one-off deliveries.",
            "Then reuse the cart instead of ordering new deliveries.",
        ),
        (
            "Always keep Roster and Keys in sync when changing agent security",
            "When adding an agent or changing security: update both files",
        ),
        ("Drafts: Articles/*.md", "Move the file from Articles/ to Published/"),
        (INVOICES, "If Papermill is down, switch invoices to Billfox."),
        (INVOICES, "Bram can now send invoices."),
        (INVOICES, "Should we stop using Papermill?"),
        (INVOICES, "From now on, always number the invoices."),
        (FRIDAYS, "We no longer deploy the shop on Fridays."),
        ("Odile prefers voice notes.", "Bram no longer prefers voice notes."),
        ("Odile prefers voice notes.", "Odile dropped the rule about invoices."),
        ("We no longer use Papermill.", "Papermill is no longer used."),
        ("以后周报一律用表格发给阿岚。", "阿岚不再喝咖啡了。"),
        (INVOICES, "Invoices through Papermill now include the tax number."),
        (INVOICES, "Don't forget the rule about Papermill invoices."),
        (INVOICES, "Odile has not dropped the Papermill rule."),
        (INVOICES, "Bram asked whether we should stop using Papermill."),
        (INVOICES, "Decided not to switch invoices to Billfox."),
        ("Always send the weekly report on Monday.", "Weekly report is now two pages."),
        (INVOICES, "Invoices are now at 30."),
        ("Keep 94 clean pots on the kiln shelf, sorted by glaze, size and firing date.", "Now 1 shelf."),
        (INVOICES, "Invoices now never go through Billfox."),
        ("规则：发票一律通过 Papermill 发送。", "发票现在有三张。"),
        ("Regla: siempre enviar las facturas por Papermill.", "Ahora hay tres facturas en Papermill."),
    ],
)
def test_not_withdrawn(earlier, later):
    assert not withdraws(later, earlier)
