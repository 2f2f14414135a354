"""The shapes of credentials: `SURE` ones, which are refused, and `LIKELY` ones, which are only hidden.

A pattern runs only on lines that hold one of its cues, in lower case.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

# What a match must be to count.
#   shape: anything          literal: no placeholder or reference     phrase: words that form no sentence
#   token, key, random: random. A token's cue is part of it, a key's is a label, and the last has none
#   password: unlike a word  unnamed: unlike a version or a file too  strong: hard to guess as well
#   words: plain words that say nothing about a password
Proof = Literal[
    "shape", "token", "key", "random", "password", "unnamed", "strong", "phrase", "literal", "words"
]


class Shape(NamedTuple):
    kind: str
    cues: tuple[str, ...]
    pattern: str  # its group is the secret
    proof: Proof = "token"
    # For a value that need not touch its label: a pattern for the label, in lower case. The value may be
    # close to it on that line, or in the lines that the line introduces.
    near: str = ""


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
    r"(?: (?:for|of|on|to|für|vom|para|de|del|do|da|от|для)(?: [^\s:=,;|-][^\s:=,;]{0,40}){1,4}?"
    r"| root| admin| found| value)?"
)

_VERB = (
    r"(?:(?:is|was|has been) )?(?:now |still )?(?:(?:re)?set|changed|updated|rotated) to"
    r"|is(?: now| still)?|was|ist|lautet|es|é"
)

_IS = rf"(?:[:=：|→]=?|->|=>|(?:{_VERB})[: ]|(?:已经?)?(?:[修更]?改|设置?|重置|更新|换)?[是为為成][:：]?)"

_KEY_LABEL = (
    r"(?:key|token|secret|credentials?|cookie|sessdata|ct0|密钥|密鑰|秘钥|令牌|授权码|токен|ключ|schlüssel)"
)

_PASSWORD_LABEL = (
    r"(?:pass(?:words?|wd|phrase|code|wort)|(?<![a-z])(?:pwd|pw)|_pass"
    r"|密码|密碼|口令|пароль|kennwort|palavra-passe|contrase(?:ñ|n\u0303?)a|senha)"
)

_PASSWORD_CUES = (
    *("passw", "passphrase", "passcode", "_pass", "pwd", "pw:", "pw ", "pw=", "pw*"),
    *("密码", "密碼", "口令", "пароль", "kennwort", "palavra-passe", "contrase", "senha"),
)

_KEY_CUES = (
    *("key", "token", "secret", "credential", "cookie", "sessdata", "ct0"),
    *("密钥", "密鑰", "秘钥", "令牌", "授权码", "токен", "ключ", "schlüssel"),
)

_WORD = r"[!#-&(-_a-{}~]"  # printable ASCII but for quotes and the bar of a table

_LOGIN = (
    r"(?<![a-z])(?:log(?:s|ged|ging)?[ -]?(?:in|on)(?:to|s)?\b|sign(?:s|ed)?[ -]?in(?:to)?\b"
    r"|cred(?:ential)?s\b"
    r"|anmeld|meld\w+ (?:dich|sich)|einlogg|zugangsdaten|inici\w+ (?:de |a )?ses|credenci|acces+o\b|acesso\b)"
    r"|登[录陆入錄]|[账帐賬帳][号號户]|логин|вход|войти|заход|уч[её]т[кн]"
)
_LOGIN_CUES = (
    *("login", "logon", "log-in", "log in", "logs in", "logged in", "logging in", "log on", "logs on"),
    *("signin", "sign-in", "sign in", "signs in", "signed in", "creds", "creden"),
    *("meld", "einlogg", "zugang", "inici", "acceso", "acesso"),
    *("登", "账", "帐", "賬", "帳", "логин", "вход", "войти", "заход", "учет", "учёт"),
)
_WIFI_CUES = ("wifi", "wi-fi", "wlan", "ssid", "wpa", "无线", "無線", "вайфа", "вай-фа")
_WIFI = rf"(?<![a-z])(?:{'|'.join(_WIFI_CUES)})"
_WIFI_KEY = r"(?:key|psk|code|pass|schlüssel|clave|chave|ключ\w{0,2}|пароле?[мь]|密钥|密鑰|秘钥)"

_PHRASE_CUES = (
    *("phrase", "seed", "mnemoni", "mnemón", "mnemôn", "words", "wörter", "frase", "palabras", "palavras"),
    *("助记词", "助記詞", "短语", "фраз", "мнемони"),
)
_PHRASE_LABEL = (
    r"(?:recovery|backup|secret|wallet|seed|wiederherstellungs|12|24)[ -]?(?:phrase|words|wörter)|\bseed\b"
    r"|mnem[oóô]ni"
    r"|(?:frase|palabras|palavras)[ -](?:de recupera|semilla|semente|secreta)|助[记記][词詞]|恢复短语"
    r"|(?:сид|seed|секретн\w+|резервн\w+)[ -]фраз|фраз\w+ (?:для )?восстановлен|мнемони"
)
_PHRASE_GAP = r"(?:,?\s{1,8}(?:- |\d\d?[.)] ?)?|,)"
_PHRASE_WORD = r"[A-Za-zà-ÿа-яё][a-zà-ÿа-яё]{2,9}+\b"
_PHRASE = (
    rf"\b({_PHRASE_WORD}(?:{_PHRASE_GAP}{_PHRASE_WORD}){{11,40}}"
    r"|[^\x00-\u33ff\W](?: [^\x00-\u33ff\W]){11,23})"  # the Chinese list has single characters
)

# A whole word that may be a password: no part of a path, an address or a longer name.
_VALUE = r"([A-Za-z0-9!#$%&@][A-Za-z0-9!#$%&*@^+?_.-]{3,63}+)(?![A-Za-z0-9/\\(]|:[/\d])"
_BARE = rf"(?<![A-Za-z0-9_./\\@#$%&+?^~-]){_VALUE}"
_USER = r"(?<![\w./:@+-])[^\W\d][\w.@+-]{1,60}+"

# These carry their own mark, so they mean the same in source code as in prose.
CERTAIN = (
    Shape(
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|>|[A-Za-z-]{4,12}: [^\n]{1,80}\n){0,40}"
        r"([A-Za-z0-9+/]{20,}+=*(?:(?:\s|\\n|>){1,20}(?:[A-Za-z0-9+/=]{20,}+"
        r"|[A-Za-z0-9+/=]+(?=\s*-----END)))*+)",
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
)

SURE = (
    *CERTAIN,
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
    Shape(
        "login",
        _LOGIN_CUES,
        # A capital starts the name of a product, not of a user.
        rf"(?![A-Z](?!dmin)){_USER}[`*]{{0,2}} ?[/／] ?[`*]{{0,2}}{_VALUE}",
        "strong",
        _LOGIN,
    ),
    Shape(
        "wifi key",
        _WIFI_CUES,
        rf"(?i){_WIFI_KEY}{_GAP}{_FOR}{_GAP}(?:{_IS}{_GAP})?(?<![a-z])(?=[a-z-]*[\d!#$%&*@])({_WORD}{{8,63}})",
        "password",
        _WIFI,
    ),
    Shape("recovery phrase", _PHRASE_CUES, _PHRASE, "phrase", _PHRASE_LABEL),
)

_CODE = (
    r"(?<![a-z])(?:pin(?: code| number| is| ist| es| é|-code|[:：])|pin(?= \d{4})"
    r"|(?:door|alarm|gate|access|safe|lock|recovery|backup|entry) code|(?:unlock|disarm)\w* [^.,;]{0,30}with"
    r"|key ?safe|lock ?box|combination is|cv[vc]\b|(?:zugangs|tür|alarm)code|geheimzahl"
    r"|c[óo]digo d[aeo]l? (?:la )?(?:ac+es+o|p[uo]e?rta|alarm))"
    r"|пин[ -]?код|код (?:от|доступа)|кодовое слово|门禁码|授权码|pin码"
)
_CODE_CUES = (
    *("pin", "code", "unlock", "disarm", "combination", "safe", "box", "cvv", "cvc"),
    *("geheimzahl", "digo d", "код", "码"),
)
_ANY_PASSWORD = rf"{_PASSWORD_LABEL}|парол|clave(?= es\b| del? )|{_WIFI}[ -]?{_WIFI_KEY}|{_CODE}"
_ANY_PASSWORD_CUES = (*_PASSWORD_CUES, *_CODE_CUES, *_WIFI_CUES, "парол", "clave")
_ACCOUNT_CUES = (
    *("admin", "account", "username", "unlock"),
    *("konto", "benutzer", "cuenta", "usuario", "usuário"),
)
_ACCOUNT = rf"(?<![a-z])(?:{'|'.join(_ACCOUNT_CUES)}|conta\b)|аккаунт|解锁|用户名"
_OTHER_KEY = (
    r"(?<![a-z])(?:secret[oa]?|segredo|geheimnis|token|key|clave|chave)\b|schlüssel|ключ|токен|секрет"
    r"|[密秘私][钥鑰]|令牌"
)
_NETWORK_CUES = (
    "join",
    "connect",
    "verbind",
    "conect",
    "подключ",
    "network",
    "netzwerk",
    "red ",
    "rede ",
    "сет",
    "网络",
)
_NETWORK = r"\b(?:network|netzwerk|rede?|сет[ьи]|join|connect)\b|verbind|conect|подключ|网络"
# After these, a word with a number in it names a service or a network: "sign in to Office365".
_NO_PLACE = "".join(
    f"(?<! {word} )" for word in ("to", "the", "on", "in", "at", "for", "via", "uses", "en", "bei")
)
_NO_NETWORK = r"(?i:(?<!wifi )(?<!wi-fi )(?<!wlan )(?<!ssid )(?<!ssid: )(?<!network ))"
_PLAIN = r"[a-zà-ÿа-яё]{3,40}+\d*+"
_PLAIN_WORDS = rf"({_PLAIN}(?: {_PLAIN}){{0,7}}?)"
_CLAUSE_END = r"(?=[,;，。；)]|\.(?!\w)|\r?$| (?:and|so|but|und|y|e|и|—|-) )"
_USING = r"(?:,|\b(?:use|using|with|enter|type|and|das|dem|usar?|con|com|y|e|использ\w+|ввод\w+|с|и))"

LIKELY = (
    Shape(
        "password",
        _ANY_PASSWORD_CUES,
        rf"(?im)(?:{_PASSWORD_LABEL}|clave(?= es | del? )|{_WIFI}[ -]?{_WIFI_KEY})"
        rf"{_FOR}{_GAP}(?:{_IS}|—){_GAP}{_PLAIN_WORDS}{_CLAUSE_END}",
        "words",
    ),
    Shape(
        "password",
        (*_ANY_PASSWORD_CUES, "with the key"),
        rf"(?im)(?:{_USING} (?:the |la |a )?(?:{_PASSWORD_LABEL}|паролем|clave)"
        rf"|(?:connect|join|{_WIFI}).{{0,40}} with the key) "
        rf"{_PLAIN_WORDS}(?:{_CLAUSE_END}|(?= (?:for|to|on|für|para|для) ))",
        "words",
    ),
    Shape(
        "password",
        ("密码", "密碼", "口令"),
        r"(?:密[码碼]|口令)[是为：: ]{0,2}([a-z]{6,40})(?![ -~]{2})",
        "words",
    ),
    Shape(
        "password",
        ("密码", "密碼", "口令"),
        r"(?:密[码碼]|口令)[是为：: ]{0,2}([零〇一二三四五六七八九]{4,})",
        "shape",
    ),
    Shape("password", (" as ",), rf"(?i)\b({_PLAIN}) as (?:the |a )?{_PASSWORD_LABEL}\b", "words"),
    Shape("password", ("парол",), r"(?i)парол[^,;.]{0,40} ([а-яё]{4,40}+\d+)", "shape"),
    Shape(
        "password", (" pass ",), rf"(?i)\buser(?:name)? \S{{1,60}} (?:and |with )?pass {_VALUE}", "literal"
    ),
    Shape(
        "login",
        (" as ", " als ", " como ", " как "),
        rf" (?:as|als|como|как) `?{_USER}`? (?:with|using|mit|con|com|с) `?{_VALUE}",
        "strong",
    ),
    Shape("login", _LOGIN_CUES, rf"\b(?:use|with) [a-z][\w.@-]{{1,60}} / ({_PLAIN})", "words", _LOGIN),
    Shape(
        "key or token",
        ("recover", "backup", "wiederherst", "recupera", "восстановл", "恢复"),
        r"(?<![\w-])(?=[\d-]*[A-Z])(?=[A-Z-]*\d)([A-Z\d]{2,8}(?:-[A-Z\d]{4,8}){3,9})(?![\w-])",
        "shape",
    ),
    Shape(
        "recovery phrase",
        (*_PHRASE_CUES, "wallet", "cartera", "carteira", "кошел", "钱包"),
        r"(?<![\w-])([a-z]{3,8}+(?:(?:, ?|-)[a-z]{3,8}+\b){11,40})",
        "phrase",
    ),
    Shape(
        "password",
        _ANY_PASSWORD_CUES,
        rf"(?i)(?:{_ANY_PASSWORD})[^\d,;.。，]{{0,40}}(?<![a-z=/#-])(?<!port )(?!20[23]\d\b)"
        r"([#*]?(?:\d{4,12}(?:[ -]\d{4})*|\d\d-\d\d-\d\d)#?)(?![a-z\d-]|[.:]\d)",
        "shape",
    ),
    Shape("password", _ANY_PASSWORD_CUES, _BARE, "unnamed", _ANY_PASSWORD),
    Shape(
        "password",
        _ANY_PASSWORD_CUES,
        # Even a plain word, if it is quoted or ends the sentence.
        rf"(?im)(?:{_ANY_PASSWORD})(?:{_FOR}{_GAP}(?:{_IS}|—))?[* ]{{0,4}}"
        r"(?:(?<![a-z])[`\"“«「]"
        r"|(?:(?<=[:=：是为])|(?<=[:=：—é] )|(?<= is )|(?<= es )|(?<= ist )|(?<=\*\* ))(?=\w+[.。]?\r?$))"
        r"((?<=[`\"“«「])[^`\"”»」\n]{4,60}(?=[`\"”»」])|[a-zà-ÿа-яё]{4,40}+\d*)",
        "literal",
    ),
    Shape(
        "password",
        ("pass", "pw"),
        r"(?i)[,/] ?(?:pass|pw)(?: ?[:=] ?| (?=[\"']))[\"']?((?<=[\"'])[^\"'\n]{4,60}|\S{4,60})",
        "literal",
    ),
    Shape(
        "login",
        (*_LOGIN_CUES, *_ACCOUNT_CUES, "conta", "аккаунт", "解锁", "用户名"),
        _NO_PLACE + _BARE,
        "strong",
        f"{_LOGIN}|{_ACCOUNT}",
    ),
    Shape(
        "login", _LOGIN_CUES, rf"\b(?:as|als|como|как) `?{_USER}`? / `?({_WORD}{{4,63}})", "literal", _LOGIN
    ),
    # With no label at all: a small-lettered name, and then a word that is far from ordinary.
    Shape(
        "login", (" / ", ":"), rf"(?=[a-z]){_USER}(?:`? / `?|:)(?=[a-z_.-]*[A-Z!#$%&*@]){_VALUE}", "strong"
    ),
    Shape("login", _LOGIN_CUES, rf"{_USER}[`*]{{0,2}} / [`*]{{0,2}}({_WORD}{{4,63}})", "password", _LOGIN),
    Shape(
        "login",
        ("admin", "root"),
        rf"(?<![\w/.-])(?:admin/|(?:admin|root)(?: / |:))({_WORD}{{6,63}})",
        "password",
    ),
    Shape("password", ("/p:", " -p "), rf"(?:/p:[\"']?| -p [\"'])({_WORD}{{6,63}})", "unnamed"),
    Shape(
        "wifi key", _WIFI_CUES, rf"(?i){_WIFI}[:： *`]{{1,6}}[\w-]{{2,32}}`? / `?({_WORD}{{8,63}})", "literal"
    ),
    Shape("wifi key", _WIFI_CUES, rf"(?=\S{{8}}){_NO_NETWORK}{_BARE}", "unnamed", _WIFI),
    Shape(
        "wifi key",
        _NETWORK_CUES,
        rf"(?<=\w{{3}} ){_NO_PLACE}{_NO_NETWORK}(?<![\w-])([a-z]{{7,}}\d{{2,4}})\b(?![.:/-]\w)",
        "strong",
        _NETWORK,
    ),
    Shape("recovery phrase", ("",), r"(?<![\w-])([a-z]{3,8}+(?: [a-z]{3,8}+\b){11,40})", "phrase"),
    Shape(
        "key or token",
        (*_KEY_CUES, "segredo", "geheimnis", "clave", "chave", "секрет", "私钥"),
        _BARE,
        "strong",
        _OTHER_KEY,
    ),
    Shape("card number", ("",), r"(?<![\w.:/=-])([3-6]\d{3}(?:[ -]?\d{4}){3})(?![\w-])", "shape"),
    Shape("key or token", ("",), r"(?<![\w./\\=#?&%+@-])([A-Za-z0-9]{20,}+)(?![\w/\\@-]|\.\w)", "random"),
    # A line from the middle of a private key, which an excerpt may show without the header that marks it.
    Shape(
        "private key",
        ("",),
        r"(?m)^[ \t>]*+(?=\S*[a-z])(?=\S*[A-Z])([A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?)\r?$",
        "shape",
    ),
)
