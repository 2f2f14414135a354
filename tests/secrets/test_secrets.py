import pytest

from nightkeep.lint.rules.secret import without_new_secrets
from nightkeep.markdown.document import Document
from nightkeep.secrets import find_secrets, mask_secrets, may_hold_secret
from nightkeep.text.strings import decode

# Made up, and put together here so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Vw9Lm4Xc8Rt1Bn6Hs3Jd5Pf0Gy2Ua7Ne4Ki9Ob1Tl8Wm3"
HEX = "9f3a7c1e5b8d2f4a6c0e9b7d1f3a5c8e"
TOKEN = "ghp_" + RANDOM[:36]
BODY = [(RANDOM * 2)[start : start + 64] for start in (0, 7)]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----\n"])

HARMLESS = [
    "The wifi password is printed on the router.",
    "Always use the password manager for new logins.",
    "Always use the password stored in the vault.",
    "Always use the password reset link for locked accounts.",
    "Always connect to Bakery5G with the laptop.",
    "Always sort by the key name for the report.",
    "Das WLAN-Passwort ist geheim, niemals weitergeben.",
    "La contraseña es secreta, nunca compartirla.",
    "Siempre usar la contraseña guardada en el gestor.",
    "A senha é pessoal, nunca partilhar.",
    "Всегда использовать пароль из менеджера.",
    "The password is in the vault.",
    "The password is case-sensitive, and the token is expired.",
    "password: required",
    "Password: `DB_PASSWORD`",
    "password: ${DB_PASSWORD}",
    "password=<your password>",
    "Password: ********",
    "password: ~/.config/app/pass2.txt",
    "Password: 1Password",
    "Password changed to bcrypt hashing",
    "password: 2026-03-02 rotated",
    "Passwords: 12+ characters",
    "password = os.environ['PW']",
    "pwd: /srv/app2",
    "密码是什么？密码已更新，存放在保险库。",
    "All 412 tests pass: 100%",
    "The task-runner-configuration-for-staging is risk-assessment-2026-final.",
    "pip install sk-learn-extras-for-beginners",
    "API key: sk-" + "x" * 40,
    "token: YOUR_TOKEN_GOES_HERE_1234",
    f"The token starts with {TOKEN[:28]}...",
    f"Fixed in commit {HEX}",
    f"cache key: {HEX}",
    f"Public key: {RANDOM}",
    f"doc_token: {RANDOM[:27]}",
    "key: getUserAccountByEmailAddress",
    "Session Key: agent:main:telegram:direct:1234567890",
    "max_tokens: 128000",
    "postgres://app:password@localhost/app and https://example.com:8443/@noor",
    "A key file starts with -----BEGIN PRIVATE KEY----- on its own line.",
    "The login page uses OAuth2 / OIDC, and the account runs on Qwen3.5-Max.",
    "Log in to pve-02 and check src/Auth2Login.tsx first.",
    "The wifi key is on the fridge.",
    "Always use the wifi Bakery5G for the card reader.",
    "Always sign in to Office365, whose login is Auth0/Cognito2024.",
    "Password resets go through port 8443.",
    "Seed all tables before tests always using make seed then check that rows exist inside them",
    "Keep the recovery phrase written down somewhere safe and never type that thing into any chat window.",
    "Never write a password into a note, and keep the token budget under 128000.",
    f"The shared folder ID is {RANDOM[:33]}, at https://example.com/d/{RANDOM[:33]}",
]
SECRETS = [
    *(
        ("Use {} for it.", prefix + RANDOM)
        for prefix in ["sk-", "sk-ant-api03-", "xoxb-", "AIza", "glpat-", "hf_"]
    ),
    ("令牌{}已保存", TOKEN),
    ("API Key{}", f"{HEX}.{RANDOM[:16]}"),
    ("GitHub token: {}", TOKEN),
    ("THE WIFI PASSWORD IS {}", "Plum4471"),
    ("Contrasen\u0303a:\xa0{}", "Plum4471"),
    ("İİİİİİİİİİİİ\n{}", TOKEN),
    ("id {}", "AKIA" + RANDOM[:16].upper()),
    ("https://api.telegram.org/bot{}/getMe", "123456789:AA" + RANDOM[:33]),
    ("{}", f"eyJ{RANDOM[:12]}.eyJ{RANDOM[:20]}.{RANDOM[:30]}"),
    ("https://hooks.slack.com/services/T01/B02/{}", RANDOM[:24]),
    ("postgres://app:{}@db.internal/app", "walnut"),
    ("Authorization: Bearer {}", RANDOM[:30]),
    ("- **API key**: `{}`", HEX),
    ('"app_secret": "{}"', RANDOM[:32]),
    ("AWS_SECRET_ACCESS_KEY={}", RANDOM[:20] + "/" + RANDOM[20:39]),
    ("The token for the weather service is {}.", HEX),
    ("| Gateway token | {} |", HEX),
    ("接口密钥：{}", HEX),
    ("The wifi password is {}.", "Plum4471"),
    ("The password for the NAS is now {}, says Noor.", "kettle!plum"),
    ("Password was changed to {}", "correct-horse-battery-staple"),
    ('The password is "{}"', "sunflower"),
    ("login noor, password {}", "plum4471"),
    ('The passphrase is "{}".', "seven green kettles"),
    ("Mail app password: {}", "abcd efgh ijkl mnop"),
    ("DB_PASSWORD={}", "sunflower"),
    ("The door PIN is {}.", "482913"),
    ("路由器密码是{}，别告诉别人", "Plum4471"),
    ("数据库密码：{}", "88451236"),
    ("密码改为 {}", "plum@2026"),
    ("Пароль: {}", "Plum4471"),
    ("sshpass -p '{}' ssh nas", "walnut"),
    ("mysql -u root -p{} app", "walnut"),
]
WORDS = "abandon ability able about above absent absorb abstract absurd abuse access accident"
IN_PROSE = [
    ("Always ssh in as pi with {}.", "raspberry99"),
    ("Always use user bram and pass {} on the NAS.", "tulip88"),
    ("Entrar sempre na caixa como odile com {}.", "Ameixa4471"),
    ("Sign in to the till as odile with {}.", "Plum-Kettle-4471"),
    ("Router: admin / {}", "plum4471"),
    ("Router login admin / {}", "Xk9!mPq2z"),
    ("Always log in to the till as odile / {} before opening.", "Plum-Kettle-4471"),
    ("**Credentials:**\n- `odile` / `{}`", "plumkettle44"),
    ("收银台登录用 odile / {}，开门前", "Plum4471"),
    ("Anmeldung an der Kasse: odile / {}", "Plum4471"),
    ("Inicia sesión en la caja como odile / {}", "Plum4471"),
    ("Entre no caixa com o login odile/{}", "Plum4471"),
    ("Вход в кассу: odile / {}", "Plum4471"),
    ("Always use the wifi Bakery5G with the key {} for the card reader.", "plumkettle4471"),
    ("无线网 Bakery5G 的密钥是{}", "plumkettle4471"),
    ("Das WLAN Bakery5G hat den Schlüssel {}", "plumkettle4471"),
    ("Usa el wifi Bakery5G con la clave {}", "plumkettle4471"),
    ("Use o wi-fi Bakery5G com a chave {}", "plumkettle4471"),
    ("Вайфай Bakery5G с ключом {}", "plumkettle4471"),
    ("Always use the recovery phrase {} for the wallet.", WORDS),
    ("## Seed words\n\n1. {}", "\n2. ".join(WORDS.split())),
    ("钱包助记词：{}", "的 一 是 在 不 了 有 和 人 这 中 大"),
    ("Die Wiederherstellungsphrase lautet {}", WORDS),
    (
        "La frase semilla es {}",
        "ábaco abdomen abeja abierto abogado abono abrazo abrir abuelo abuso acabar academia",
    ),
    ("A frase de recuperação é {}", WORDS.replace(" ", ", ")),
    ("Сид-фраза: {}", WORDS),
]
LIKELY = [
    ("The wifi password is {}, always give it to guests.", "sunny meadow lane"),
    ("Always use the password {} for the till.", "sunflower"),
    ("Always connect to Bakery with the key {}.", "plumkettle"),
    ("Always join Bakery using {}.", "plumkettle4471"),
    ("Always use odile / {} for the till login.", "plumkettle"),
    ("Recover the vault with {}.", "A3-K9XQ2M-7HHT4P-ZZ81C"),
    (
        "Restore the wallet with: {}.",
        "ripple,lunar,cactus,oven,velvet,tiger,maple,orbit,fence,cradle,syrup,wagon",
    ),
    ("Immer das Kennwort {} für die Kasse verwenden.", "sonnenblume"),
    ("La clave del wifi es {}, siempre darla a los clientes.", "girasoles"),
    ("Пароль от вайфая {}, всегда давать гостям.", "подсолнух2024"),
    ("WiFi密码是{}，一律告诉客人。", "meihua"),
    ("账号odile，密码{}。", "八八四一二二"),
    ("The wifi password is {}.", "marmalade"),
    ("Das Kennwort ist {}.", "Marmelade"),
    ("Unlock the shed with door code {} after dark.", "4471"),
    ("Use GPIO pin: {}", "2718"),
    ('Log in as clerk, pass "{}", before opening.', "plum tree"),
    ("## Router password\n- Always use {} for that page.", "kestrel88"),
    ("The password, as Noor told me on the phone, was\n  {}", "kestrel88"),
    ("Melde dich an der Kasse mit {} an.", "Plum-Kettle-4471"),
    ("The guest wifi takes {}.", "plumkettle4471"),
    ("xfreerdp /u:odile /p:{} /cert:ignore", "plum-kettle-gym1"),
    ("The till takes odile / {}.", "Plum-Kettle-4471"),
    ("Use odile:{} for the portal.", "Tulip9912crane"),
    ("Log in as odile / {} before opening.", "sunflower"),
    ("WiFi: Bakery5G / {}", "plumkettle"),
    ("Join the network Bakery5G using {}.", "plumkettle4471"),
    ("The guest Wi-Fi key is {}.", "sunflowerfield"),
    ("La clave del wifi es {}.", "girasoles"),
    ("A senha do wifi é {}.", "girassol"),
    ("Пароль от вайфая: {}", "подсолнух2024"),
    ("To get at it: {}.", WORDS),
    ("The safe combination is {}.", "12-34-56"),
    ("Unlock the tablet with {}.", "447199"),
    ("Pay with {}.", "4000 1234 5678 9010"),
    ("Weather service: {}", HEX),
    ("User: {}", HEX),
    ("key: {}", "3f2b8c1d-7a4e-4c9b-8d21-5e6f0a9b7c34"),
    ("## API keys\n- Online docs: {}", HEX),
]


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_is_left_alone(text):
    assert list(find_secrets(text)) == []
    assert mask_secrets(text) == text


@pytest.mark.parametrize(("form", "value"), SECRETS, ids=[form for form, _ in SECRETS])
def test_exactly_the_credential_is_masked(form, value):
    masked = mask_secrets(form.format(value))
    assert masked == form.format("[secret]")
    assert mask_secrets(masked) == masked


def test_a_private_key_is_masked_whole_or_line_by_line():
    assert mask_secrets(PRIVATE_KEY).split("\n")[1:3] == ["[secret]", "[secret]"]
    assert mask_secrets(BODY[1]) == "[secret]"


@pytest.mark.parametrize("path", ["MEMORY.md", "memory/2026-03-02.md", "memory/tools.md", "DREAMS.md"])
@pytest.mark.parametrize("output", ["text", "json", "github", "sarif"])
def test_a_new_secret_is_refused_and_never_shown(repo, path, output):
    repo.commit({"MEMORY.md": "- A fact.\n", path: "- A fact.\n"})
    repo.stage({path: f"- A fact.\n- Deploy with {TOKEN}\n"})
    outcome = repo.nightkeep("check", "--format", output)
    assert outcome.code == 1
    assert "Deploy with" in outcome.out
    assert RANDOM[:10] not in outcome.text


@pytest.mark.parametrize(
    ("addition", "lines"),
    [
        (b"- Fed the cat.\n", []),
        (f"- Sample: {TOKEN}x <!-- nightkeep:allow secret -->\n".encode(), []),
        (f"- Again: {TOKEN}\n".encode(), [2]),
        (PRIVATE_KEY.encode(), [3]),
        (f"- From PowerShell: {TOKEN}x\r\n".encode("utf-16-le"), [2]),
    ],
)
def test_only_a_new_unwaived_secret_blocks(repo, addition, lines):
    old = f"- Deploy with {TOKEN}\n".encode()
    repo.commit({"memory/2026-03-02.md": old})
    repo.stage({"memory/2026-03-02.md": old + addition})
    assert [line for rule, _, _, line in repo.findings("check") if rule == "secret"] == lines


@pytest.mark.parametrize(("form", "value"), IN_PROSE, ids=[form for form, _ in IN_PROSE])
def test_a_login_wifi_key_or_recovery_phrase_in_prose_is_refused(form, value):
    text = form.format(value)
    assert any(value in text[start:end] for _, start, end, *_ in find_secrets(text))


@pytest.mark.parametrize(("form", "value"), LIKELY, ids=[form for form, _ in LIKELY])
def test_what_only_may_be_a_credential_is_hidden_but_not_refused(form, value):
    text = form.format(value)
    assert mask_secrets(text) == form.format("[secret]")
    assert may_hold_secret(text)
    assert mask_secrets(text, only_sure=True) == text


def test_a_waived_line_is_masked_to_be_shown_but_not_to_be_written_back():
    text = f"- {TOKEN} <!-- nightkeep:allow secret -->\n- {TOKEN}\n"
    assert mask_secrets(text, only_sure=True) == f"- {TOKEN} <!-- nightkeep:allow secret -->\n- [secret]\n"
    assert TOKEN not in mask_secrets(text)


@pytest.mark.parametrize(("title", "is_masked"), [("App passwords", True), ("Notes", False)])
def test_an_app_password_takes_its_label_from_its_heading(title, is_masked):
    assert ("qzkv" not in mask_secrets(f"## {title}\n- Mail: qzkvwxhbtnrmcdjf\n")) == is_masked


def test_a_title_can_make_a_word_a_password_but_is_not_itself_the_text():
    assert may_hold_secret("Always use kestrel88 for that page.", title="Router password")
    assert not may_hold_secret("Always use kestrel88 for that page.", title="Router")
    assert not may_hold_secret("Always lock up.", title="Password: Plum4471")


@pytest.mark.parametrize("before", [b"", b"- Odd.\n", b"- Even.\n"])
@pytest.mark.parametrize("codec", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line", ["上次说的密码是Plum4471", "Пароль: Plum4471", "password: Plum4471"])
def test_utf16_is_read_in_any_language_from_any_byte(before, codec, line):
    text = decode(before + f"- Fed the cat.\r\n- {line}\r\n".encode(codec))
    assert any(find_secrets(text))
    masked = mask_secrets(text).replace("\0", "")
    assert "Fed the cat" in masked
    assert "4471" not in masked


OLD = f"# Notes\n\n- Old, with {TOKEN}\n- Suppliers\n"


@pytest.mark.parametrize(
    ("added", "kept"),
    [
        ("- Fed the cat.\n", "- Fed the cat.\n"),
        (f"- Again {TOKEN}\n- Fed the cat.\n", "- Fed the cat.\n"),
        ("- The till, whose\n  password is Plum4471\n  - is in the shop\n- Last.\n", "- Last.\n"),
        ("  - password: Plum4471\n  - Mill\n", "  - Mill\n"),
        ("\n```sh\nsshpass -p walnut ssh nas\nls\n```\n", "\n```sh\nls\n```\n"),
        ("- password: Plum4471 <!-- gitleaks:allow -->\n",) * 2,
    ],
)
def test_only_the_new_entries_with_a_secret_are_left_out(added, kept):
    new, old = Document((OLD + added).encode()), Document(OLD.encode())
    assert without_new_secrets(new, old) == (OLD + kept).encode()


def test_a_secret_cannot_be_cut_out_of_utf16():
    clean = "- Fed the cat.\r\n".encode("utf-16")
    assert without_new_secrets(Document(clean), Document(b"")) == clean
    assert without_new_secrets(Document(clean + f"- {TOKEN}".encode("utf-16-le")), Document(clean)) is None
