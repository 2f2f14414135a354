"""The page as a person meets it, in headless Chromium."""

import json
import shlex
from pathlib import Path

import pytest
from browser import CHROMIUM, DRIVER, chromium, set_screen
from review_support import FACTS as LESSONS
from review_support import declined, dream, note, pending, succeed
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from support import FACTS, bullets

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver")

MARKUP = [
    "<script>document.title = 'ran'</script> is how the shop's page starts",
    '<img src="loaf.png" onerror="document.title = \'ran\'"> shows a loaf',
    "</title></style></details><h1>Big</h1> **<i>bold</i>** `<u>code</u>`",
    "[menu](menu.html) ![bun](bun.png) {{ 7 * 7 }} &amp;",
]


@pytest.fixture(scope="module")
def session():
    with chromium() as browser:
        yield browser


class Reader:
    def __init__(self, browser, repo):
        self.browser, self.repo = browser, repo

    def open(self, **screen):
        set_screen(self.browser, **screen)
        self.browser.get("about:blank")
        for log in ("browser", "performance"):  # reading a log empties it
            self.browser.get_log(log)
        self.browser.get(Path(succeed(self.repo, "report").out.strip()).as_uri())
        self.wait_for("location.protocol == 'file:' && document.readyState == 'complete'")

    def wait_for(self, condition):
        WebDriverWait(self.browser, 20, 0.05).until(lambda _: self.value(condition))

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        """Of those that can be seen."""
        return [element.text for element in self.all(selector) if element.is_displayed()]

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(100):
            self.press(Keys.TAB)
            if self.value(f"document.activeElement.matches('{selector}')"):
                return
        pytest.fail(f"the keyboard does not reach {selector}")

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")


@pytest.fixture
def reader(session, repo):
    return Reader(session, repo)


@pytest.fixture
def bakery(repo):
    """It has a reworded entry, a second workspace, and three proposals."""
    files = {"shop/MEMORY.md": bullets(FACTS[:8]), "van/MEMORY.md": bullets(FACTS[8:12])}
    repo.commit({**files, **note(LESSONS[:3], folder="shop/")})
    repo.commit({"shop/MEMORY.md": bullets(FACTS[:8]).replace("200 euros", "250 euros")})
    return dream(repo, "--only", "new")


def test_notes_stay_text_and_nothing_is_fetched(reader, repo):
    earlier = MARKUP[1].replace("a loaf", "a <s>rye</s> loaf")
    repo.commit({"<b>/MEMORY.md": bullets([*FACTS, earlier])}, MARKUP[2])
    odd = "- Turned \u202e round \x1b[2J ".encode() + b"\xff\n"
    memory = bullets([*FACTS, *MARKUP]).encode() + odd
    repo.commit({"<b>/MEMORY.md": memory, **note([LESSONS[0], *MARKUP], folder="<b>/")}, MARKUP[0])
    dream(repo, "--only", "new")
    reader.open()

    shown = reader.texts(".words span")[len(FACTS) :]
    assert shown[:4] == [text.replace("**", "").replace("`", "") for text in MARKUP]
    assert shown[4] == r"Turned \u202e round \x1b[2J \udcff"
    assert reader.browser.title == "workspace · nightkeep"
    assert [len(reader.all(tags)) for tags in ("script", "h1", "img, u, s, b i, a:not([href^='#'])")] == [
        1,
        1,
        0,
    ]
    assert reader.browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in reader.browser.get_log("performance")]
    asked = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert [each["request"]["url"] for each in asked] == [reader.browser.current_url]


def test_the_policy_lets_only_the_pages_own_script_run(reader, bakery):
    reader.open()
    reader.value("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert reader.value("window.ran") is None
    assert "Content Security Policy" in reader.browser.get_log("browser")[0]["message"]


def test_ticks_build_commands_that_work(reader, repo, bakery):
    reader.open()
    first, second, third = (element.text for element in reader.all(".proposal h3 code"))
    assert reader.texts("#decided") == []
    for name, action in (
        (first, "reject"),
        (first, "accept"),
        (second, "reject"),
        (third, "accept"),
        (third, ""),
    ):
        reader.all(f"[name='{name}'][value='{action}']")[0].send_keys(Keys.SPACE)
    commands = reader.texts("#decided code")[0]
    assert commands == f"nightkeep accept {first}\nnightkeep reject {second}"

    reader.all("#decided button")[0].click()
    reader.wait_for(f"String(getSelection()) == {json.dumps(commands)}")
    for command in commands.split("\n"):
        succeed(repo, *shlex.split(command)[1:])
    assert (pending(repo), declined(repo)) == ([third], {second: "rejected"})
    assert bakery[first] in repo.read("shop/MEMORY.md")


def test_a_correction_has_old_beside_new_with_its_evidence(reader, repo):
    old, new = "The van is parked in the yard overnight.", "The van is now parked in the garage overnight."
    repo.commit({"MEMORY.md": bullets([*FACTS, old]), **note([new])})
    dream(repo)
    reader.open()
    left, right = reader.all(".proposal .old, .proposal .new")
    assert (left.text, right.text, reader.texts(".cited span")[1]) == (old, new, f"- {new}")
    assert left.rect["y"] == right.rect["y"] and left.rect["x"] < right.rect["x"]
    assert reader.texts(".proposal mark") == ["yard", "now", "garage"]


def test_the_filter_finds_what_is_folded_away(reader, bakery):
    reader.open()
    reader.press("/", "CELLAR ravi")
    assert reader.texts(".words span") == [FACTS[8]]
    assert reader.texts(".proposal") == []
    reader.press(Keys.ESCAPE)
    assert (len(reader.texts(".words")), len(reader.texts(".proposal"))) == (8, 3)
    reader.press("200 euros")
    assert reader.texts(".story .old") == [FACTS[0]]

    reader.press(Keys.ESCAPE, "billing database")
    reader.all("[data-all=accept]")[0].click()
    shown = [element.text for element in reader.all(".proposal:not([hidden]) h3 code")]
    assert reader.texts("#decided code") == [f"nightkeep accept {' '.join(shown)}"]
    assert [bakery[name] for name in shown] == [LESSONS[1]]


def test_the_keyboard_reaches_everything(reader, bakery):
    reader.open()
    reader.tab_to(".entry summary")
    reader.press(Keys.ENTER)
    assert reader.texts(".story .old") == [FACTS[0]]
    reader.tab_to(".proposal input")
    reader.press(Keys.ARROW_RIGHT)
    reader.tab_to("#decided button")
    assert reader.texts("#decided code")[0].startswith("nightkeep accept ")


def test_the_cut_off_is_marked_where_the_agent_stops_and_starts_again(reader, repo):
    lines = (f"Shelf {number} holds {FACTS[number % 20]}" for number in range(600))
    repo.commit({"MEMORY.md": bullets(lines), ".nightkeep.yaml": "agent: openclaw\n"})
    first, last = succeed(repo, "status", "--format", "json").json["workspaces"][0]["memory"]["unseen"]
    reader.open()
    numbers = reader.value("[...document.querySelectorAll('.unseen .number')].map(n => +n.textContent)")
    assert (numbers, len(reader.all(".cut"))) == (list(range(first, last + 1)), 2)
    assert "over its budget" in reader.texts("main > :first-child")[0]
    reader.all(".file a")[0].click()
    box = "document.querySelector('.cut').getBoundingClientRect()"
    reader.wait_for(f"document.elementFromPoint({box}.x + 9, {box}.y + 9)?.matches('.cut')")


def test_it_fits_a_phone_and_follows_dark_mode(reader, repo, bakery):
    repo.commit({"shop/MEMORY.md": repo.read("shop/MEMORY.md") + f"- {'long' * 80}\n"}, "word" * 40)
    backgrounds = []
    for scheme in ("light", "dark"):
        reader.open(width=360, height=740, scheme=scheme)
        reader.value("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert reader.value("[document.documentElement.scrollWidth, innerWidth]") == [360, 360]
        assert reader.value("[...document.querySelectorAll('.card, .rows')].every(e => e.scrollWidth < 360)")
        backgrounds.append(reader.value("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))
    assert backgrounds[0] > 200 > 50 > backgrounds[1]
