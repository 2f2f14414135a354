import pytest

from nightkeep.text.secrets import find_secrets, mask_secrets

# Made up, and put together here so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Vw9Lm4Xc8Rt1Bn6Hs3Jd5Pf0Gy2Ua7Ne4Ki9Ob1Tl8Wm3"
HEX = "9f3a7c1e5b8d2f4a6c0e9b7d1f3a5c8e"
TOKEN = "ghp_" + RANDOM[:36]
BODY = [(RANDOM * 2)[start : start + 64] for start in (0, 7)]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *BODY, "-----END RSA PRIVATE KEY-----\n"])

HARMLESS = [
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
    "Use GPIO pin: 2718",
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
