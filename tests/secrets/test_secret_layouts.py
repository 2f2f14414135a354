"""A value takes its label from its clause, column, row, parent item, heading or the line above."""

import subprocess
import sys
import time

import pytest

from nightkeep.lint.rules.secret import without_new_secrets
from nightkeep.markdown.document import Document
from nightkeep.secrets import find_secrets, mask_secrets, unwaived_secrets

# All made up.
KEY = "Qm7Zt2Lx9Vb4Nr8K" + "d3Hs6Yp1Wc5Jf0Ga"
HEX = "9f3a7c1e5b8d2f4a" + "6c0e9b7d1f3a5c8e"
UUID = "3f2b8c1d-7a4e-4c9b-8d21-5e6f0a9b7c34"
PASSWORDS = ["Plum-Kettle-4471", "Vt7kQ2mz", "Amber7Falcon!", "Kettle@2026", "4Kp9@tulip71"]
TABLE = "| Host | Password | Port |\n|---|---|---|\n| nas01 | {} | 2222 |\n"
CHILD = "- **Router password:**\n  - {}\n  - eth0-port2\n"

LAYOUTS = [
    "| Bot | App ID | LABEL |\n|---|---|---|\n| Till | `till_01` | `VALUE` |",
    "| LABEL (live) | Service |\n|---|---|\n| **VALUE** | Till |",
    "Service | LABEL\n--- | ---\nTill | VALUE",
    "| Setting | Value |\n|---|---|\n| Port | 22 |\n| LABEL | VALUE |",
    "| Setting | Test | Live |\n|---|---|---|\n| LABEL | none | VALUE |",
    "- LABEL:\n  - VALUE",
    "- LABEL\n  - Till: VALUE",
    "- LABEL\n  - Shop\n    - Till: `VALUE` (since March)",
    "**LABEL:**\n\n1. Shop: none\n2. Till — VALUE",
    "## LABEL\n\nVALUE",
    "## LABEL\n\n### Shop\n\n- Opens at nine.\n- Till: VALUE",
    "## LABEL\n\n| Service | Current |\n|---|---|\n| Till | VALUE |",
    "LABEL:\nVALUE",
    "LABEL:\r\n\r\n```text\r\nVALUE\r\n```",
    "> LABEL:\n> VALUE",
    "```xml\n<key>LABEL</key>\n<string>VALUE</string>\n```",
    '<add name="LABEL" value="VALUE"/>',
    "```yaml\n- name: LABEL\n  value: VALUE\n```",
    "```yaml\nLABEL: >-\n  VALUE\n```",
    "```yaml\nLABEL:\n  shop: none\n  till: VALUE\n```",
    '{\n  "name": "LABEL",\n  "value": "VALUE"\n}',
    "LABEL（测试）：VALUE",
    "LABEL（VALUE）",
    "【LABEL】VALUE",
    "Till (LABEL): VALUE",
    "LABEL＝VALUE",
    "VALUE (LABEL)",
    "VALUE is the till's LABEL.",
    "Changed the till's LABEL to VALUE today.",
    "Odile gave me the LABEL for the till, it's VALUE",
    "The LABEL for user odile is VALUE.",
    "LABEL rotated on Monday: `VALUE`",
]
PASSWORD_PHRASINGS = [
    "host=store.lan user=odile pass={}",
    "Backup disk: user odile, pass: {}",
    "Account: odile@bakery.test / {}",
    "Shop: odile@bakery.test / {}",
    "- Login: `odile` / `{}`",
    "Reset odile to {} after the lockout.",
    "Reset user bram to `{}`.",
    "Sign in to the till as odile with {}.",
    "Use {} as the password for the till.",
    "## Credentials\n- Till: odile / {}",
    "## Passwords\n- Admin panel: {}",
    "账号：odile@bakery.test／{}",
    "把收银台的密码改成了 {}",
    "密码已重置为{}。",
    "{} 是路由器的密码",
    "ルーターのパスワードは {} です。",
    "パスワードを「{}」に変更した。",
    "Das Routerpasswort wurde auf {} geändert.",
    "## Passwörter\n- Kamera: {}",
    "Le mot de passe du NAS est {}.",
    "Mot de passe : {}",
    "Cambié la contraseña del NAS a {}.",
    "Usuario: odile, clave: {}",
    "- Account: Odile / {}",
    "Reset admin to {}",
    "The password on the admin account since Monday: {}",
    "The password has been changed. It is now {}.",
    "Das Passwort für den Router lautet jetzt {}.",
    "Email: odile@bakery.test\nPass: {}",
    "A senha do caixa foi alterada para {}.",
    "Сменил пароль роутера на {}.",
    "Kata sandi router adalah {}.",
    "Passwordnya {}",
    "CREATE USER till IDENTIFIED BY '{}';",
    "ALTER USER till WITH PASSWORD '{}';",
]
DOTTED_PASSWORDS = [
    "Tr0ub@dor.77",
    "s3cr@t.pw",
    "P@ssw0rd.com",
    "Kettle@2026_till.io",
    "Plum!4471.io",
    "h0me@7.sh",
]
LOGINS = [
    "Login: someone@example.org / {}",
    "Credentials: admin / {}",
    "- Login: `odile` / `{}`",
    "Log in as odile with {}.",
    "Login (till): odile@bakery.test／{}",
    "| Till | 192.0.2.7:8080 | admin / {} |",
    "账号：odile@bakery.test／{}",
    "## Credentials\n- Till: odile / {}",
    "## Passwords\n- Till: {}",
    "Changed the password to {} today.",
]
KEY_PHRASINGS = [
    "apiKey: {}",
    "WeatherAPI: `{}`",
    "https://weather.test/v1?city=Gent&apikey={}&units=si",
    "curl -H 'X-Auth-Token: {}' https://weather.test",
    "APIキーは {} です",
    "Clé API : {}",
    "Token baru: {}",
    "Tracker webhook signature: `{}`",
    "{} 这是天气服务的API Key",
    "### 密钥配置\n- 天气：{}",
    "Новый токен бота: {}",
    "Key for the weather service: {}",
    "## API keys\n- Task tracker: {}",
]
LOOKALIKES = [
    f"| App ID | App Secret |\n|---|---|\n| {KEY} | in the vault |",
    f"## Credentials\n- Client ID: {KEY}\n- Model: Qwen3-235B",
    f"## API keys\n- Rotated in commit {HEX}\n- Key id: {HEX}",
    f"The id of the token is {HEX}.",
    f"Token hash: {HEX}",
    f"Task IDs:\n- {HEX}\n- {HEX[::-1]} (done)",
    f"| Task | State |\n|---|---|\n| {HEX} | done |",
    f"Idempotency key: {UUID}",
    "App credentials: cli_a1b2c3d4e5f60718",
    "Sheet, token: Ab3DbEf6HaJk9MsPq2RcTu5WnXy",
    "Token contract: 0x" + HEX + "1a2b3c4d",
    "## Passwords\n- Kept in: KeePassXC\n- Policy: 2026-03-02",
    "Reset the branch to a1b2c3d, and the model to Qwen3-235B.",
    "Second pass: v2-cleanup",
    "Login: ghost / gh0st@gmail.com",
    "Contacts: odile@bakery.test / bram88@mill.test",
    "Sent the password to bram88@mill.test.",
    "Log in at nas01.bakery.test, then install left-pad@1.3.0.",
    "Login: see docs/caf%C3%A9.html",
    "Cloned git@forge.test:Odile1984/till.git",
    "The login needs: clientSecretExpiresAt, tenantDisplayName.",
]
NOT_REFUSED = [
    f"## Token usage\n- Monday: {HEX}",
    f"## Key decisions\n- Till: {HEX}",
    f"## Passwords\n- None here.\n\n## Builds\n- Till: {KEY}",
    f"- Rotated the token\n- {HEX}",
    f"The token expired, so I restarted the container: {HEX}",
    f"key: {UUID}",
    "Account: Odile1984",
    f"## Credentials\n- Tenant: {HEX}\n- User: Odile1984\n- Host: Nas-Box-4471",
    f"## Passwords\n- None.\n\n## Token usage\n- Monday: {HEX}",
    f"Log in, then open accounts/{HEX}",
    "The password bug is bakery#412.",
    "Sent the password to Odile1984.",
    f"Added the token to {HEX}",
    "Fixed the forgotten password (a1b2c3d), and the empty password [#45928].",
    "Connect with the key id_ed25519.",
    "Each till is identified by Till-4471.",
]


def assert_refused_and_masked(form, value):
    text = form.replace("{}", value)
    assert [text[start:end] for _, start, end, *_ in find_secrets(text)] == [value]
    assert mask_secrets(text) == form.replace("{}", "[secret]")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("label", "value"),
    [
        ("App Secret", KEY),
        ("GATEWAY_TOKEN", HEX),
        ("密钥", KEY),
        ("Password", PASSWORDS[0]),
        ("Пароль", PASSWORDS[1]),
    ],
)
def test_any_label_works_in_any_layout(layout, label, value):
    assert_refused_and_masked(layout.replace("LABEL", label).replace("VALUE", "{}"), value)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_harmless_label_is_not_refused_in_any_layout(layout):
    assert not any(find_secrets(layout.replace("LABEL", "Token ID").replace("VALUE", KEY)))


@pytest.mark.parametrize("form", PASSWORD_PHRASINGS)
def test_a_password_is_refused_however_it_is_put(form):
    for password in PASSWORDS:
        assert_refused_and_masked(form, password)


@pytest.mark.parametrize("form", LOGINS)
@pytest.mark.parametrize("password", DOTTED_PASSWORDS)
def test_a_password_that_is_shaped_like_an_address_is_refused(form, password):
    assert_refused_and_masked(form, password)


@pytest.mark.parametrize("form", LOGINS[:5])
@pytest.mark.parametrize("password", ["kettle@plum.io", "p@ss.word", "plum4471.net"])
def test_a_password_that_could_be_a_real_address_is_masked_and_not_refused(form, password):
    assert mask_secrets(form.format(password)) == form.format("[secret]")
    assert not any(find_secrets(form.format(password)))


def test_two_addresses_with_no_label_are_not_refused():
    text = "Suppliers: odile@bakery.test / gh0st@mill.test"
    assert not any(find_secrets(text))
    assert "gh0st" not in mask_secrets(text)


@pytest.mark.parametrize("form", KEY_PHRASINGS)
def test_a_key_is_refused_however_it_is_put(form):
    for key in (KEY, HEX):
        assert_refused_and_masked(form, key)


@pytest.mark.parametrize("text", LOOKALIKES)
def test_a_value_that_is_named_as_something_else_is_left_alone(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize("text", NOT_REFUSED)
def test_a_label_that_is_about_something_else_refuses_nothing(text):
    assert not any(find_secrets(text))


@pytest.mark.parametrize("layout", [TABLE, CHILD])
def test_a_password_below_its_label_is_masked_and_a_reference_is_not(layout):
    for password in ("Amber7Falcon", "882211", "kettle!plum", "aB$(c9,x]Z"):
        assert mask_secrets(layout.format(password)) == layout.format("[secret]")
    for harmless in ("in the vault", "$NAS_LOGIN_1", "unchanged"):
        assert mask_secrets(layout.format(harmless)) == layout.format(harmless)


@pytest.mark.parametrize(
    ("old", "added"),
    [
        (TABLE.format("none"), "| nas02 | Amber7Falcon | 22 |\n"),
        ("# Notes\n\n## Passwords\n\n### Shop\n- None.\n\n### Home\n", "- Camera: Amber7Falcon\n"),
        ("## Passwords\n\n```sh\n# list them\nvault ls\n```\n\n", "- Camera: Amber7Falcon\n"),
    ],
)
def test_a_new_value_under_an_old_label_is_refused_unless_its_line_is_waived(repo, old, added):
    repo.commit({"MEMORY.md": old})
    repo.stage({"MEMORY.md": old + added})
    assert repo.findings("check") == [("secret", "error", "MEMORY.md", old.count("\n") + 1)]
    repo.stage({"MEMORY.md": old + added.replace("\n", " <!-- nightkeep:allow secret -->\n")})
    assert repo.findings("check") == []


def test_a_whole_list_of_keys_is_left_out_at_once():
    keys = "".join(f"{KEY}{number}\n" for number in range(40))
    new = Document(f"Tokens:\n```\n{keys}```\n".encode())
    assert without_new_secrets(new, Document(b"")) == b"Tokens:\n```\n```\n"


@pytest.mark.parametrize("odd", ["> " * 60 + "deep", "\ud800", "\0\ud800"])
def test_masking_survives_what_the_parser_cannot_read(odd):
    assert KEY not in mask_secrets(f"## API keys\n\n{odd}\n\n- Till: {KEY}\n")


def test_ordinary_notes_are_not_parsed():
    note = "## Key decisions\n- The token expired, fixed in a1b2c3d.\n- Till: Office2019\n"
    script = f"import sys; from nightkeep.secrets import *; mask_secrets({note!r}); print(*sys.modules)"
    assert b"markdown_it" not in subprocess.check_output([sys.executable, "-c", script])


@pytest.mark.parametrize(
    "unit", [f"token {HEX} ", "| password | a1b2c3 ", "Password:\n- Plum4471x\n", "a1-", "seed ", "sk-", "a/"]
)
def test_time_is_linear(unit):
    def seconds(size):
        start = time.process_time()
        mask_secrets("## Passwords\n" + unit * (size // len(unit)))
        return time.process_time() - start

    assert seconds(80_000) < 24 * seconds(10_000) + 0.5


@pytest.mark.parametrize(
    "text",
    [
        ".sk-toggleable-label-arrow, .sk-estimatorDocumentationLink {}",
        "hf_hub_download_with_retries_and_backoff(); npm_config_registry_authentication_token",
        "aws_access_key_id = AKIA" + "IOSFODNN7EXAMPLE",
        f"data:image/png;base64,{KEY}/AIza{KEY}+{KEY}/AKIA{KEY[:16].upper()}+{KEY}",
        f"password = {PASSWORDS[0]}",
    ],
)
def test_source_code_holds_nothing_certain(text):
    assert not any(unwaived_secrets(text, only_certain=True))


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("- App password for the shop's mail: `{}`", "qzvk mwrt hxpb ndlo"),
        ("- 邮箱应用密码：{}（已配置）", "qzvk mwrt hxpb ndlo"),
        ("| Site | Password |\n|---|---|\n| blog | {} |", "Qz7k 2mWr t9Hx pB4n dL0c 8vYe"),
    ],
)
def test_a_password_in_groups_of_four_is_refused_and_four_short_words_are_not(form, value):
    assert mask_secrets(form.format(value), only_sure=True) == form.format("[secret]")
    assert mask_secrets(form.format("sent last week only"), only_sure=True) == form.format(
        "sent last week only"
    )
