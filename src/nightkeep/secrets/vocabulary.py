"""The words that label a value, by what they say it is.

In a word, `_` is an optional space or hyphen, and `*` is any further letters. A plural `s` is understood.
Where two kinds match at the same place, the earlier kind wins.
"""

from __future__ import annotations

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
        master_key encryption_key admin_key cookie sessdata ct0 bearer pat 密钥 密鑰 秘钥 私钥 金鑰 令牌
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


def cues(*kinds: str) -> tuple[str, ...]:
    """Return the spellings of their words: a quick way to tell whether a pattern is worth running."""
    words = {word.replace("*", "") for kind in kinds for word in VOCABULARY[kind].split()}
    needed = (word for word in words if "_" not in word or words.isdisjoint(word.split("_")))
    return tuple({word.replace("_", joint) for word in needed for joint in ("", " ", "-", "_")})


def pattern(kind: str) -> str:
    """Return a pattern for its words, in lower case."""
    words = sorted(VOCABULARY[kind].split(), key=len, reverse=True)
    # Chinese, Japanese and Korean put no space around a word.
    unspaced = [word for word in words if max(word) > "\u3000"]
    endings = [word[1:] for word in words if word[0] == "*"]
    whole = [word for word in words if word[0] != "*" and word not in unspaced]
    spaced = "|".join([f"(?<!{_LETTER})(?:{'|'.join(whole)})", *endings])
    choice = "|".join([*unspaced, f"(?:{spaced})s?(?!{_LETTER})"])
    return f"(?:{choice})".replace("*", r"\w{0,9}").replace("_", "[ _-]?")
