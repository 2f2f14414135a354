"""Credentials with no mark of their own: a value's look and its label decide together.

A label can stand beside the value, on the line above, or over its column, list or section.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from nightkeep.errors import LimitError
from nightkeep.markdown.document import Document, Node
from nightkeep.secrets.values import Look, candidates
from nightkeep.text.strings import CueLines, Span, lazy, lines_with, mentions

# The words that label a value, by what they say it is. In a word, `_` is an optional space or hyphen, and `*`
# is any further letters. A plural `s` is understood. Where two kinds match at one place, the earlier wins.
VOCABULARY = {
    # What looks as random as a key, and is none.
    "id": """id uuid guid uid sid identifier commit hash* sha sha1 sha256 sha512 md5 checksum digest
        fingerprint address revision salt nonce tx contract mint public_key pub_key publishable_key
        host_key gpg_key session_key cache_key primary_key foreign_key idempotency_key file_key
        image_key site_key object_key issue_key project_key dedup*_key file_token doc*_token node_token
        folder_token wiki_token obj_token *sheet_token space_token table_token parent_token next_token
        next_page_token continuation_token sync_token 文档_token 文件_token 文件夹_token 表格_token 提交
        地址 公钥 编号 哈希 指纹 公開鍵 アドレス kennung adresse öffentliche*_schlüssel clé_publique
        empreinte clave_pública chave_pública dirección endereço идентификатор адрес коммит хеш хэш
        отпечаток публичн*_ключ открыт*_ключ alamat kunci_publik""",
    # Other things that a value can be. They count only where they name it.
    "thing": """name folder file filename path doc document sheet url link port host hostname version
        model branch tag task job issue ticket run request trace ref voice ssid prefix flag tenant zone
        region project bucket org workspace channel chat 文档 文件 文件夹 任务 版本 模型 端口 名称 файл
        модель""",
    "password": """*password *passwd passphrase passcode pwd pw psk 密码 密碼 口令 授权码 授權碼
        パスワード パスフレーズ 暗証番号 비밀번호 *passwort *passwörter *kennwort *kennwörter de_passe
        mdp contraseña contrasen\u0303a contrasena senha palavra-passe парол* kata_sandi passwordnya
        sandinya""",
    "secret": """*secret *token api_key access_key secret_key private_key auth_key license_key
        master_key encryption_key admin_key webhook_signature
        cookie sessdata ct0 bearer pat 密钥 密鑰 秘钥 私钥 金鑰 令牌
        トークン シークレット api_キー 秘密鍵 geheimnis api_schlüssel jeton clé_api clé_secrète secreto
        segredo clave_api clave_secreta chave_api chave_secreta токен* секрет api_ключ* kunci_api
        rahasia""",
    "credentials": """credential cred 凭证 凭据 憑證 認証情報 zugangsdaten anmeldedaten identifiants
        credenciales credenciais учетные_данные учётные_данные доступы kredensial""",
    "code": """pin pin_code door_code alarm_code gate_code access_code safe_code lock_code recovery_code
        backup_code entry_code unlock* disarm* key_safe lock_box combination cvv cvc 门禁码 解锁
        zugangscode türcode alarmcode geheimzahl digicode código_de_acceso código_de_acesso
        código_de_la_puerta código_da_porta código_de_alarma código_do_alarme пин_код код_от код_доступа
        кодовое_слово""",
    # These have everyday meanings too.
    "key": "key api auth authorization sk sendkey *schlüssel clé chave ключ* kunci キー",
    "pass": "pass clave パス",
    "reset": "reset 重置 リセット zurückgesetzt réinitialisé restablec* redefini* сброс* сброш* direset",
    "wifi": "wifi wi-fi wlan wpa 无线 無線 вай_фа*",
    "network": "network join connect 网络 netzwerk verbind* réseau rede conect* сеть подключ*",
    "login": """log_in log_on logs_in logs_on logged_in logging_in log_into sign_in signs_in signed_in
        sign_into account admin administrator ssh rdp 登录 登陆 登入 登錄 账号 帐号 账户 帐户 賬號 帳號
        管理员 ログイン アカウント anmeld* melde einlogg* konto zugang connexion compte sesión sessão
        acceso acesso cuenta conta entrar логин вход войти заход* учетк* учётк* аккаунт* akun masuk""",
    "user": """user user_name e_mail 用户 用户名 邮箱 ユーザー ユーザー名 benutzer benutzername
        utilisateur identifiant usuario usuário пользовател* pengguna""",
}

_LETTER = "[a-zà-ÿа-яё]"


def cues_of(*kinds: str) -> tuple[str, ...]:
    """Return the spellings of these kinds' words, to tell quickly whether a pattern is worth running."""
    words = {word.replace("*", "") for kind in kinds for word in VOCABULARY[kind].split()}
    needed = (word for word in words if "_" not in word or words.isdisjoint(word.split("_")))
    return tuple({word.replace("_", joint) for word in needed for joint in ("", " ", "-", "_")})


PASSWORD_CUES = (*cues_of("password"), "_pass")


def word_pattern(kind: str) -> str:
    """Return a pattern for one kind's words, in lower case."""
    words = sorted(VOCABULARY[kind].split(), key=len, reverse=True)
    # Chinese, Japanese and Korean put no space around a word.
    unspaced = [word for word in words if max(word) > "\u3000"]
    endings = [word[1:] for word in words if word[0] == "*"]
    whole = [word for word in words if word[0] != "*" and word not in unspaced]
    spaced = "|".join([f"(?<!{_LETTER})(?:{'|'.join(whole)})", *endings])
    choice = "|".join([*unspaced, f"(?:{spaced})s?(?!{_LETTER})"])
    return f"(?:{choice})".replace("*", r"\w{0,9}").replace("_", "[ _-]?")


class Tie(IntEnum):
    """How closely a label is bound to a value."""

    NAMED = 0  # "the password for the till is VALUE", or a column's head
    PAIRED = 1  # "login: odile / VALUE"
    STATED = 2  # "gave me the password today, it's VALUE", or an item under "Passwords"
    NEAR = 3  # anywhere close


class Label(NamedTuple):
    kind: str  # a key of the vocabulary
    tie: Tie


# The last label of a clause counts, but one of these gives way to a weightier one.
_WEIGHT: dict[str | None, int] = {"thing": 0, "user": 1, "login": 1, "network": 1}
_MEANS_PASSWORD_BESIDE = {"key": {"wifi"}, "pass": {"wifi", "login", "user"}}

_PREPOSITION = r"(?:for|of|on|to|at|für|vom|von|zum|des|pour|du|para|del?|d[oa]|от|для|к|untuk)"
QUALIFIER = (
    rf"(?: {_PREPOSITION}(?: [^\s:=,;|-][^\s:=,;]{{0,40}}){{1,5}}?| root| admin| user| found| value| \d\d?)?"
)
IS = (
    r"(?:[:=：|→]=?|->|=>"
    r"|(?:(?:(?:is|was|has been) )?(?:now |still )?(?:(?:re)?set|changed|updated|rotated) to"
    r"|(?:is|was|are|ist|lautet|est|es|é|это)(?: now| still| jetzt| nun| maintenant| ahora| agora)?"
    r"|теперь|adalah|(?:diubah |diganti )?(?:men)?jadi)[: ]"
    r"|(?:已经?)?(?:[修更]?改|设置?|重置|更新|换)?[是为為成は]了?[:：]?)"
)
# What may stand between a label and its value, for each tie.
_NAMING = lazy(rf"(?:{QUALIFIER} ?{IS}| ?[—–を])?[ :(>|-]*")
_STATING = lazy(
    r"(?:[^,.;!?。、]|\.\w){0,60}?(?:[,.;] ?(?:it|which|now|the new one|es|er|c|он|新的)?(?: s)? ?)?"
    rf"(?:{IS}|[—–]| -|(?<=it s)|(?<=c est)|\b(?P<to>to|auf|à|a|en|por|para|на|ke))[ (]*"
)
# "Changed the password to" is followed by the password, and "sent the password to" is not.
_CHANGE = lazy(r"chang|set\b|updat|rotat|wurde|änder|cambi|alter|mud|troc|(?:см|пом|изм)ен|ganti|ubah")
_NAMING_AFTERWARDS = lazy(
    r"[ ,]*(?:(?:this is|is|was|as|ist|als|est|comme|es|é|como|это|как|adalah|sebagai) "
    r"|[(—←#是为がを]|- |作为|这是)[^,.;:。()]{0,30}"
)
_ENDS_PHRASE = lazy(rf" ?(?:$|[,.;)。]|です|{_PREPOSITION} |now|ein\b)")
_USER = r"(?<![\w./:@+-])(?:[\w.+-]{1,60}@[\w.-]{3,60}|[Aa]dmin\w*|(?![A-Z])[^\W\d][\w.+-]{1,60})"
_PAIR = lazy(
    rf"(?:(?<=[^\x00-\x7f])[a-z][!-~]{{1,60}}|{_USER})[`*]{{0,3}}(?: ?[/／] ?|:)[`*]{{0,3}}\Z"
    r"|[:：][ *`]{0,4}[\w.+-]{2,30}`? [/／] `?\Z"
    rf"|\b(?:as|als|como|как|sebagai) `?{_USER}`? (?:with|using|mit|avec|con|com|с|dengan) `?\Z"
)
_PAIR_ENDS = ("/", "／", ":", "with", "using", "mit", "avec", "con", "com", "с", "dengan")
_ACCOUNT = lazy(r"(?:[\w.+-]+@[\w-]+\.[\w.-]+|admin\w*|root)\W")
_MARKUP = lazy(
    r"\[secret\]|<!--.*?-->|</\w+>|<(?:key|string|value)>|,?[\s\"']*\bvalue\b(?=[\"']?[:=])|\\n"
    r"|[*`\"'“”‘’「」『』«»【】《》〔〕<\[\]{}\\_\s\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]"
)
_ASIDE = lazy(r" ?\([^()]{0,60}\)")


def _label_before(text: str, tie: Tie = Tie.NAMED) -> Label | None:
    """Return the label of a value that follows `text`. It is bound no closer than `tie`."""
    words = _plain(text)
    # "Password (old account): VALUE" is labelled outside its brackets, "Shop (password): VALUE" inside them.
    readings = dict.fromkeys([_ASIDE().sub("", words), words.replace(")", "")])
    label = min(filter(None, map(_read, readings)), key=lambda label: label.tie, default=None)
    return label and Label(label.kind, max(label.tie, tie))


def _label_after(text: str) -> Label | None:
    """Return the label in "VALUE is the router's password" or "VALUE (API key)"."""
    words = _plain(text)
    if naming := _NAMING_AFTERWARDS().match(words):
        for word in _words().finditer(words):
            if word.start() <= naming.end() and _ENDS_PHRASE().match(words, word.end()):
                return Label(str(word.lastgroup), Tie.STATED)
    return None


def _user_before(text: str) -> str:
    """Return the "odile / " that makes what follows `text` the second half of a login."""
    pair = _PAIR().search(text) if text.rstrip("`* ").endswith(_PAIR_ENDS) else None
    user = pair[0] if pair else ""
    is_label = " " not in user and _label_before(user) and not _is_account(user)  # "token:" or "accounts/"
    return "" if is_label else user


def _is_account(user: str) -> bool:
    """Return whether it can only be a user's name, so that the pair needs no label."""
    return bool(_ACCOUNT().match(user.lower()))


def _read(text: str) -> Label | None:
    words = list(_words().finditer(text))
    if not words:
        return None
    naming = [word for word in words if _NAMING().fullmatch(text, word.end())]
    # In "the password for user odile is", and "for the admin account", the later words only say whose it is.
    word = max(reversed(words), key=lambda word: 2 if word in naming else _WEIGHT.get(word.lastgroup, 2))
    word = next((first for first in naming if first.lastgroup in ("password", "secret", "key")), word)
    kind = str(word.lastgroup)
    if any(other.lastgroup in _MEANS_PASSWORD_BESIDE.get(kind, ()) for other in words):
        kind = "password"
    if word in naming:
        return Label(kind, Tie.NAMED)
    stating = _STATING().fullmatch(text, word.end())
    is_stated = stating and (not stating["to"] or kind == "reset" or _CHANGE().search(text))
    return Label(kind, Tie.STATED if is_stated else Tie.NEAR)


@lru_cache(maxsize=256)
def _plain(text: str) -> str:
    """In lower case, without markup or full-width forms, and with `apiKey` and `API_KEY` as two words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return re.sub(" +", " ", _MARKUP().sub(" ", spaced.lower()))


@cache
def _words() -> re.Pattern[str]:
    patterns = {kind: word_pattern(kind) for kind in VOCABULARY}
    patterns["id"] += r"(?: (?:of|de|del|do|da|du|des)(?: \w+){1,3})?"  # "the id of the token" is an id
    return re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in patterns.items()))


NAME, PLAIN, WEAK, ID, DISGUISED, WORDY, STRONG, KEY = Look
NEVER = KEY + 1

# The least look that a kind of label needs, for each tie: named, paired, stated, near.
_TO_REFUSE = {
    "password": (PLAIN, DISGUISED, DISGUISED, NEVER),
    "secret": (ID, STRONG, KEY, NEVER),
    "credentials": (STRONG, DISGUISED, STRONG, NEVER),
    "key": (KEY, NEVER, NEVER, NEVER),
    "pass": (STRONG, NEVER, NEVER, NEVER),
    "reset": (NEVER, NEVER, STRONG, NEVER),
    "wifi": (NEVER, STRONG, NEVER, NEVER),
    "login": (NEVER, DISGUISED, NEVER, NEVER),
    "user": (NEVER, STRONG, NEVER, NEVER),
}
# Each is at most its counterpart above, so that all that is refused is masked.
_TO_MASK = {
    "password": (NAME, PLAIN, PLAIN, WEAK),
    "secret": (ID, WORDY, WORDY, WORDY),
    "credentials": (DISGUISED, WEAK, WORDY, WORDY),
    "code": (PLAIN, PLAIN, PLAIN, PLAIN),
    "key": (ID, WORDY, WORDY, WORDY),
    "pass": (DISGUISED, DISGUISED, DISGUISED, NEVER),
    "reset": (DISGUISED, DISGUISED, DISGUISED, NEVER),
    "wifi": (DISGUISED, WEAK, WORDY, WORDY),
    "network": (WORDY, WORDY, WORDY, WORDY),
    "login": (WORDY, WEAK, WORDY, WORDY),
    "user": (NEVER, DISGUISED, STRONG, NEVER),
}
_CUES_TO_REFUSE = ("@", "root", *cues_of(*_TO_REFUSE))
# Near these, even a number or a weak word is masked.
WEAK_CUES = frozenset([*PASSWORD_CUES, *cues_of("code", "wifi", "credentials"), "login", "log in"])
# With no label at all, only a run of letters and digits, or of base64, is hidden.
_BARE_KEY = lazy(r"(?<![=#?&])(?=(?:[A-Za-z]*+\d++){3})[A-Za-z\d]{20,}|(?=.*[+=])[A-Za-z\d+/]{32,}=*")

REACH = 100  # characters between a value and its label
_LINES_ABOVE = 24
_LONGEST_ROW = 2000
_CLOSE_TITLES = 3
_TITLE_KINDS = ("password", "secret", "credentials", "key", "code", "wifi", "login")
_TITLE_CUES = cues_of(*_TITLE_KINDS)

_NO_WORDS = lazy(r"(?:<\w+>|\W|\d{1,2}[.)]|value)*+")
# A blank line, a fence, or another value of the same list.
_PASSED_OVER = lazy(r"\s*(?:```\w*\s*)?$|[\s*`\"'-]*(?=[a-zA-Z]*\d)[\w+/=-]{20,}(?![\w+/=-]|\W*:)")
_ENDS_ENTRY = lazy(r"[`*\"'”」】]*\s*(?:$|[,;.。，；|(（<#—✅]|- )")
_INTRODUCES = lazy(r".*[:：][*\s]*|\s*\*\*[^*]+\*\*\s*")
_FILLER = lazy(
    r"(?i)(?:\b(?:info\w*|details|list|summary|overview|config\w*|(?:&|and) \w+)"
    r"|信息|配置|列表|记录|一覧)\W*$"
)
_MAY_BE_TITLE = lazy(r"#.*|.*[:：*][*\s]*|\s*[-*+] [^:：]{1,40}")


def labelled_values(text: str, found: CueLines, *, only_sure: bool) -> Iterator[tuple[str, int, int]]:
    """Yield the kind, start and end of each credential."""
    if only_sure and not mentions(lowered(text), _CUES_TO_REFUSE):
        return
    blocks = _blocks_of(lines_with(PASSWORD_CUES if only_sure else WEAK_CUES, found), text)
    if not (values := sorted(set(candidates(text, blocks)))):
        return
    surroundings = _Surroundings(text)
    for first, end, look in values:
        before = text[max(0, first - REACH) : first].rpartition("\n")[2]
        user = _user_before(before)
        if before.endswith("/") and not user:
            continue  # part of a path
        # As the second half of a login, even an address may be the password. "src/Till2.tsx" is no login.
        if look == NAME and user and (user[-1] != "/" or "@" in text[first:end]):
            look = WEAK
        labels = surroundings.labels(
            first, end, read_titles=look >= DISGUISED, only_entries=only_sure and not user
        )
        kind = _verdict(labels, look, user, only_sure)
        if kind is None and not only_sure:  # with no label either way, only the plainest cases are masked
            if look == STRONG and user and user[-1] != "/":
                kind = "login"
            elif look == KEY and _BARE_KEY().fullmatch(text, first, end):
                kind = "key"
        if kind:
            is_key = kind in ("secret", "key") or (look == KEY and kind != "password")
            yield "key or token" if is_key else "login" if user else "password", first, end


def lowered(text: str) -> str:
    """Return it in lower case, with every character in its place."""
    return text.replace("İ", "i").lower()  # the one letter whose lower case is longer


def _blocks_of(lines: list[Span], text: str) -> list[Span]:
    """Return the spans that these lines may label: each with its table or list, or else the next line."""
    blocks, stop = [], 0
    for start, end in lines:
        if end >= stop:
            is_head = "|" in text[start:end] or text[start:end].rstrip("* \r").endswith((":", "："))
            found = text.find("\n\n" if is_head else "\n", end + 2)
            stop = len(text) if found < 0 else found
            blocks.append((start, stop))
    return blocks


def _verdict(labels: Iterator[Label | None], look: Look, user: str, only_sure: bool) -> str | None:
    """Return the kind of label that makes a value a credential: "" if one denies it, None if none decides."""
    # With no label, "odile@bakery.test / gh0st@mill.test" may be two people, so it is only masked.
    if _is_account(user) and (WORDY if only_sure and "@" in user else DISGUISED) <= look <= STRONG:
        return "login"
    is_paired = user and look != ID and (look < KEY or " " in user or _is_account(user))
    least_looks, verdict = _TO_REFUSE if only_sure else _TO_MASK, None
    for place, label in enumerate(labels):
        if label is None:
            continue
        kind, tie = label.kind, Tie.PAIRED if is_paired and label.tie != Tie.NAMED else label.tie
        if kind in least_looks and look >= least_looks[kind][tie]:
            return kind
        # A nearer, harmless label overrules those farther off. Only "id" is trusted enough to unmask.
        if tie == Tie.NAMED and (kind == "id" or (only_sure and kind in ("thing", "user"))):
            return ""
        if (kind == "id" and place == 0) or (kind == "thing" and tie == Tie.NAMED):
            verdict = ""
    return verdict


class _Surroundings:
    """The places in one text where a value's labels can stand."""

    def __init__(self, text: str) -> None:
        self._text, self._lines = text, text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._document = Document(text.encode(errors="replace"))  # it is parsed only for `_titles`

    def labels(
        self, start: int, end: int, *, read_titles: bool, only_entries: bool
    ) -> Iterator[Label | None]:
        """Yield what each place says of a value, the nearest place first.

        With `only_entries`, titles are read only for a value that is a whole entry, as in "- Till: VALUE".
        """
        row = bisect_right(self._starts, start) - 1
        left = self._text[max(self._starts[row], start - REACH) : start]
        after = self._text[end : min(self._starts[row + 1] - 1, end + REACH)]
        header = self._headers.get(row)
        before = left.rpartition("|")[2] if header else left
        is_alone, ends_entry = _NO_WORDS().fullmatch(before), _ENDS_ENTRY().match(after)
        is_entry = ends_entry and (is_alone or before.rstrip("`*\"' ").endswith(tuple(":：=/→—–-")))

        yield _label_before(before)
        yield _label_after(after.partition("|")[0])
        if header:
            tie = Tie.NAMED if is_alone and ends_entry else Tie.STATED if is_entry else Tie.NEAR
            column = self._text.count("|", self._starts[row], start)
            yield _label_before("".join(header[column : column + 1])[-REACH:] + ":", tie)
            yield _label_before(left.rpartition("|")[0] + ":", tie)
        elif is_alone:
            above = self._line_above(row)
            is_new_item = before.lstrip().startswith(("- ", "* ")) and not _INTRODUCES().fullmatch(above)
            yield _label_before(
                f"{above} {before.lstrip(' -*')}", Tie.NEAR if is_new_item or not ends_entry else Tie.NAMED
            )
        if read_titles and (is_entry or not only_entries) and self._first_title < row:
            for distance, title in enumerate(self._titles(row)):
                if label := _title_label(title):
                    is_close = is_entry and distance < _CLOSE_TITLES and label.tie == Tie.NAMED
                    yield Label(label.kind, Tie.STATED if is_close else Tie.NEAR)

    def _line_above(self, row: int) -> str:
        above = reversed(self._lines[max(0, row - _LINES_ABOVE) : row])
        return next((line[-REACH:] for line in above if not _PASSED_OVER().match(line[:REACH])), "")

    @cached_property
    def _headers(self) -> dict[int, list[str]]:
        """The cells above each row. The parser would miss a table in code, or one with no rule."""
        headers, cells = {}, None
        for row, line in enumerate(self._lines):
            if "|" not in line or len(line) > _LONGEST_ROW:
                cells = None
            elif cells:
                headers[row] = cells
            elif line.lstrip(" >").startswith("|") or "--" in "".join(self._lines[row + 1 : row + 2])[:6]:
                cells = line.split("|")
        return headers

    @cached_property
    def _first_title(self) -> int:
        """The first line that could head credentials. Most texts have none, and are never parsed."""
        for row, line in enumerate(self._lines):
            if len(line) <= REACH and _MAY_BE_TITLE().fullmatch(line) and mentions(line.lower(), _TITLE_CUES):
                label = _title_label(line)
                if label and label.tie == Tie.NAMED and label.kind in _TITLE_KINDS:
                    return row
        return len(self._lines)

    def _titles(self, row: int) -> Iterator[str]:
        """The parent items, the lines that introduce their lists, and the headings, innermost first."""
        node = self._document.node_at(row + 1) if self._introductions else None
        if node is None:
            return
        indent = _indent(self._lines[row]) + (node.block.kind == "text")
        above = reversed(self._lines[max(node.block.line - 1, row - _LINES_ABOVE) : row])
        yield from [
            line for line in above if _indent(line) < indent and _INTRODUCES().fullmatch(line[-REACH:])
        ][:1]
        while node:
            yield from filter(None, [self._introductions[node]])
            if node := node.parent:
                yield node.block.text

    @cached_property
    def _introductions(self) -> dict[Node, str]:
        """For each node, the line such as "**Passwords:**" that stands before its list, table or code."""
        try:
            nodes = self._document.nodes
        except LimitError:
            return {}
        introductions: dict[Node, str] = {}
        latest: dict[Node | None, str] = {}
        for node in nodes:
            block = node.block
            introductions[node] = "" if block.kind == "heading" else latest.get(node.parent, "")
            if block.kind in ("text", "heading") and not block.opens_item:
                line = block.text.rpartition("\n")[2][-REACH:]
                latest[node.parent] = line if block.kind == "text" and _INTRODUCES().fullmatch(line) else ""
        return introductions


def _title_label(title: str) -> Label | None:
    return _label_before(_FILLER().sub("", title[-REACH:]) + ":")


def _indent(line: str) -> int:
    return len(line[:REACH]) - len(line[:REACH].lstrip())
