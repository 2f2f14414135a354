"""The shapes of credentials. A pattern runs only on lines that hold one of its cues, in lower case."""

from __future__ import annotations

from typing import Literal, NamedTuple

# What a match must be to count: anything ("shape"), random ("token", whose cue is part of it, and "key",
# whose cue is a label), unlike a word ("password"), or just no placeholder or reference ("literal").
Proof = Literal["shape", "token", "key", "password", "literal"]


class Shape(NamedTuple):
    kind: str
    cues: tuple[str, ...]
    pattern: str  # its group is the secret
    proof: Proof = "token"


# \b would not do: Chinese puts no space before a key, and its characters count as letters.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\n))"

_TAIL = r"[A-Za-z0-9_-]"


def _prefixed(kind: str, prefixes: str, length: int, tail: str = _TAIL) -> Shape:
    options = prefixes.split()
    choice = "|".join(option.replace(".", r"\.") for option in options)
    return Shape(kind, tuple(map(str.lower, options)), rf"{_START}((?:{choice}){tail}{{{length},}})")


_ASIDE = r"(?: ?[(（][^()（）\n]{1,40}[)）])?"

_GAP = r"""[ \t\xa0\u3000*`"'“”‘’「」\\]{0,8}"""

_FOR = (
    r"(?: (?:for|of|on|to|für|para|de|от|для)(?: [^\s:=,;|-][^\s:=,;]{0,40}){1,4}?"
    r"| root| admin| found| value)?"
)

_VERB = (
    r"(?:(?:is|was|has been) )?(?:now |still )?(?:(?:re)?set|changed|updated|rotated) to"
    r"|is(?: now| still)?|was|ist|lautet|es"
)

_IS = rf"(?:[:=：|→]=?|->|=>|(?:{_VERB})[: ]|(?:已经?)?(?:[修更]?改|设置?|重置|更新|换)?[是为為成][:：]?)"

_KEY_LABEL = (
    r"(?:key|token|secret|credentials?|cookie|sessdata|ct0|密钥|密鑰|秘钥|令牌|授权码|токен|ключ|schlüssel)"
)

_PASSWORD_LABEL = (
    r"(?:pass(?:words?|wd|phrase|code|wort)|(?<![a-z])(?:pwd|pw)|_pass"
    r"|密码|密碼|口令|пароль|contrase(?:ñ|n\u0303?)a|senha)"
)

_PASSWORD_CUES = (
    *("passw", "passphrase", "passcode", "_pass", "pwd", "pw:", "pw ", "pw=", "pw*"),
    *("密码", "密碼", "口令", "пароль", "contrase", "senha"),
)

_KEY_CUES = (
    *("key", "token", "secret", "credential", "cookie", "sessdata", "ct0"),
    *("密钥", "密鑰", "秘钥", "令牌", "授权码", "токен", "ключ", "schlüssel"),
)

_WORD = r"[!#-&(-_a-{}~]"  # printable ASCII but for quotes and the bar of a table

SHAPES = (
    Shape(
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|>|[A-Za-z-]{4,12}: [^\n]{1,80}\n){0,40}"
        r"([A-Za-z0-9+/]{20,}+=*(?:(?:\s|\\n|>){1,20}(?:[A-Za-z0-9+/=]{20,}+|[A-Za-z0-9+/=]+(?=\s*-----END)))*+)",
        "shape",
    ),
    _prefixed("age secret key", "AGE-SECRET-KEY-1", 50),
    _prefixed("API key", "sk-", 20),
    _prefixed("API key", "gsk_ xai- pplx- nvapi- tvly- r8_ jina_ sk_ lin_api_ ntn_ sbp_", 28),
    _prefixed("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20),
    _prefixed("GitLab token", "glpat- glrt- gldt-", 20),
    _prefixed("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xapp-", 20),
    _prefixed("Google credential", "AIza GOCSPX- ya29. 1//0", 24),
    _prefixed("Stripe key", "sk_live_ rk_live_ sk_test_ whsec_", 16),
    _prefixed("registry token", "hf_ npm_ pypi-AgE dckr_pat_", 27),
    _prefixed("cloud token", "dop_v1_ tskey- ATATT shpat_ hvs. glsa_", 24),
    Shape("cloud access key", ("akia", "asia"), rf"{_START}((?:AKIA|ASIA)[A-Z0-9]{{16}})(?![A-Za-z0-9])"),
    _prefixed("cloud access key", "LTAI AKID", 16, "[A-Za-z0-9]"),
    Shape(
        "API key",
        ("key", "密钥", "智谱", "zhipu", "glm"),
        r"([0-9a-f]{32}\.(?=[a-z\d]{0,15}[A-Z])[A-Za-z\d]{16})(?![A-Za-z\d])",
        "key",
    ),
    Shape("SendGrid key", ("sg.",), rf"{_START}(SG\.{_TAIL}{{20,24}}\.{_TAIL}{{39,}})"),
    Shape("Telegram bot token", (":aa",), rf"(?<!\d)(\d{{8,10}}:AA{_TAIL}{{30,}})"),
    Shape(
        "Discord bot token",
        ("discord", "token"),
        rf"{_START}([MNO]{_TAIL}{{23,27}}\.{_TAIL}{{6}}\.{_TAIL}{{27,}})",
        "key",
    ),
    Shape(
        "signed token (JWT)",
        (".eyj",),
        rf"(?<!{_TAIL})(eyJ{_TAIL}{{8,}}+\.eyJ{_TAIL}{{8,}}+\.{_TAIL}{{16,}})",
    ),
    Shape(
        "webhook secret",
        ("hooks.slack.com", "/api/webhooks/", "/bot/v2/hook/"),
        rf"(?:hooks\.slack\.com/services/\w+/\w+|/api/webhooks/\d+|/bot/v2/hook)/({_TAIL}{{20,}})",
    ),
    Shape("password in a URL", ("@",), r"://[^\s/:@]{0,100}:([^\s/`]{3,200})@[\w\[]", "literal"),
    Shape(
        "authorization header",
        ("bearer", "basic "),
        r"(?i:bearer|authorization: basic)[ `]+([A-Za-z0-9_.~+/-]{16,}=*)",
        "key",
    ),
    Shape(
        "password in a command",
        ("sshpass", "mysql", "curl ", "--password"),
        r"(?:sshpass -p ?|--password |mysql(?:dump)? [^\n]{0,80}?(?<= )-p"
        r"|curl [^\n]{0,80}?-u ['\"]?[^\s:]{1,80}:)"
        rf"['\"]?({_WORD}{{4,}})",
        "literal",
    ),
    Shape(
        "key or token",
        _KEY_CUES,
        rf"(?i){_KEY_LABEL}{_GAP}{_ASIDE}{_FOR}{_GAP}(?:{_IS}{_GAP}|(?<=[ `]))"
        rf"([a-z0-9][a-z0-9_.~+/%-]{{15,}}=*)",
        "key",
    ),
    Shape(
        "password",
        _PASSWORD_CUES,
        rf"(?i){_PASSWORD_LABEL}{_GAP}{_ASIDE}{_FOR}{_GAP}{_IS}{_GAP}({_WORD}{{4,}})",
        "password",
    ),
    Shape(
        "password",
        _PASSWORD_CUES,
        # With no "is" between them, only a value that mixes letters and digits stands out from the prose.
        r"(?i)(?:pass(?:word|wd|phrase)[ `\"']{1,3}|密[码碼][ `\"']{0,3})"
        r"(?=[a-z!#$%&*@_]{0,40}\d)([a-z0-9][a-z0-9!#$%&*@_^+.-]{5,})",
        "password",
    ),
    Shape(
        "password",
        ("app password", "app-password", "application password"),
        r"(?i)app(?:lication)?[ -]password(?: is)?\W{1,8}(?-i:([a-z]{4}(?: [a-z]{4}){3}))(?![ \w])",
        "shape",
    ),
    Shape(
        "password",
        _PASSWORD_CUES,
        # Quotes, or the form of an environment variable, mark even plain words as the value itself.
        rf"(?i:{_PASSWORD_LABEL}[*\"' ]{{0,4}}{_FOR} ?(?!\||→|->){_IS})"
        rf"[* ]{{0,4}}[`\"'“「]([!#-&(-_a-~]{{6,80}})[`\"'”」]",
        "literal",
    ),
    Shape("password", ("password=", "passwd="), r"PASS(?:WOR|W)D=([a-z]{6,})(?!\S)", "literal"),
    Shape(
        "password",
        ("passphrase",),
        r"(?i)passphrase(?: is|:)[* ]{1,4}[`\"“]([a-z -]{12,100})[`\"”]",
        "literal",
    ),
    Shape(
        "PIN",
        ("pin:", "pin is", "pin code", "pin码"),
        r"(?<![A-Za-z])PIN(?: code|码)?(?: is|[:：是为])\W{0,4}(\d{4,8})\b",
        "shape",
    ),
)
