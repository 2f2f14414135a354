import json
import socket
import sys
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from nightkeep import progress
from nightkeep.errors import NightkeepError
from nightkeep.git.local import forget_stored_text
from nightkeep.search.embeddings import DEFAULT_MODEL, MAX_TEXT_CHARS, PARAPHRASES, UNRELATED, load_embedder
from nightkeep.workspace.approval import Endpoint, approve
from nightkeep.workspace.config import EmbeddingSettings

pytest.importorskip("fastembed")
local_model = pytest.importorskip("nightkeep.search.local_model")

TOKEN = "ghp_" + "x7Kq2mVb9LpR4tZc8NwY3hJd6FsA1eGu5QoT"
CHINESE = ["数据库每周二备份", "老板只喝乌龙茶"]


def embedder(repo, **settings):
    if "url" in settings:
        approve(repo.open(), Endpoint.parse(settings["url"]))
    return load_embedder(repo.open(), EmbeddingSettings(True, **settings))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        rows = [{"index": n, "embedding": self.server.vector(text)} for n, text in enumerate(body["input"])]
        if self.server.omits_zero:
            del rows[0]["index"]
        code, answer = self.server.answer or (200, json.dumps({"data": rows[::-1]}))
        if len(rows) > self.server.limit[0]:
            code, answer = self.server.limit[1], '{"error": "too many"}'
        if max(map(len, body["input"])) > self.server.longest[0]:
            code, answer = self.server.longest[1], '{"error": "too long"}'
        if "nightkeep" not in self.headers["User-Agent"]:
            code, answer = 403, "error code: 1010"
        self.send_response(429 if self.server.waits else code)
        if self.server.waits and (wait := self.server.waits.pop(0)):
            self.send_header("Retry-After", wait)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(answer.encode())

    def log_message(self, *arguments):
        pass


class Server(HTTPServer):
    """Gives each text an arbitrary vector of its own, and synonyms the same one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1/embeddings"
        self.requests, self.synonyms, self.answer, self.size = [], {}, None, 256
        self.limit, self.omits_zero, self.waits = (1000, 400), False, []
        self.longest = (MAX_TEXT_CHARS, 400)

    def vector(self, text):
        seed = zlib.crc32(self.synonyms.get(text, text).encode())
        return np.random.default_rng(seed).normal(size=self.size).tolist()

    def learn(self, script):
        self.synonyms.update(zip(PARAPHRASES[script][::2], PARAPHRASES[script][1::2], strict=True))

    @property
    def texts(self):
        return [text for _, _, body in self.requests for text in body["input"] if text not in UNRELATED]


@pytest.fixture
def server():
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def model_folder(repo):
    """The real model's files, linked into a folder of the repository."""
    from huggingface_hub import snapshot_download

    embedder(repo)
    files = ["onnx/model.onnx", "tokenizer.json", "tokenizer_config.json"]
    source = Path(snapshot_download(DEFAULT_MODEL, allow_patterns=files, local_files_only=True))
    folder = repo.path / "models" / "mini"
    folder.mkdir(parents=True)
    for name in files:
        (folder / Path(name).name).symlink_to(source / name)
    return folder


def test_the_real_model_pairs_paraphrases_and_leaves_other_scripts_alone(repo):
    english = [
        "Never release on Fridays.",
        "No deployments on the last weekday.",
        "The cat naps by the window, and 小白 is her name.",
    ]
    unreadable = [
        *CHINESE,
        "Docker 容器重启失败",
        "Сервер перезапущен вчера",
        "서버를 다시 시작했다",
        "",
        "12:30 ✅",
    ]
    rows = embedder(repo).embed(english + unreadable)
    assert np.allclose(np.linalg.norm(rows[:3], axis=1), 1, atol=1e-5)
    assert rows[0] @ rows[1] > 0.4 > 0.2 > rows[0] @ rows[2]
    assert not rows[3:].any()
    assert embedder(repo).embed([]).shape == (0, 384)


def test_a_folder_gives_the_same_vectors_and_its_own_pooling_is_honoured(repo, model_folder):
    texts = ["The kiln is electric."]
    by_name = embedder(repo).embed(texts)
    assert np.allclose(embedder(repo, model="models/mini").embed(texts), by_name, atol=1e-3)
    first_token = model_folder.rename(model_folder.with_name("first-token"))
    repo.write({"models/first-token/1_Pooling/config.json": '{"pooling_mode_cls_token": true}'})
    assert not np.allclose(embedder(repo, model=str(first_token)).embed(texts), by_name, atol=1e-2)


def test_a_model_that_fastembed_lists_is_fetched_from_its_onnx_export(repo, model_folder, monkeypatch):
    asked = []

    def download(name, allow_patterns, local_files_only=False):
        asked.append((name, local_files_only))
        return str(repo.path if local_files_only else model_folder)

    monkeypatch.setattr(local_model, "snapshot_download", download)
    assert embedder(repo, model="sentence-transformers/all-MiniLM-L6-v2").embed(["A kiln."]).any()
    assert [is_offline for name, is_offline in asked if "onnx" in name] == [True, False]


def test_a_downloaded_model_needs_no_network(repo, monkeypatch):
    embedder(repo)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
    assert embedder(repo).embed(["A kiln."]).any()


def test_a_missing_or_broken_model_is_a_clear_error(repo, model_folder):
    with pytest.raises(NightkeepError, match=r"found no embedding model in \./nowhere"):
        embedder(repo, model="./nowhere")
    with pytest.raises(NightkeepError, match="cannot download the embedding model not a/model/name"):
        embedder(repo, model="not a/model/name")
    repo.write({"models/mini/model.onnx": None})
    repo.write({"models/mini/model.onnx": "cut off"})
    with pytest.raises(NightkeepError, match="cannot run the embedding model"):
        embedder(repo, model="models/mini").embed(["A kiln."])


def test_a_missing_extra_is_named(repo, monkeypatch):
    repo.write({"MEMORY.md": "- The kiln is electric.\n"})
    monkeypatch.delitem(sys.modules, local_model.__name__)
    monkeypatch.setitem(sys.modules, "fastembed", None)
    outcome = repo.nightkeep("search", "--embeddings", "kiln")
    assert outcome.code == 2
    assert "nightkeep[embeddings]" in outcome.err


@pytest.mark.parametrize("tail", ["", "/", "/v1", "/v1/", "/v1/embeddings"])
def test_a_server_is_asked_in_openais_way(repo, server, monkeypatch, tail):
    monkeypatch.setenv("NIGHTKEEP_EMBEDDINGS_KEY", "made-up\n")
    server.synonyms["oven"] = "kiln"
    url = server.url.removesuffix("/v1/embeddings") + tail
    rows = embedder(repo, url=url, model="mini").embed(["kiln", "a longer text", "oven"])
    assert rows[0] @ rows[2] > 0.99 > 0.3 > rows[0] @ rows[1]
    assert {(path, key, body["model"]) for path, key, body in server.requests} == {
        ("/v1/embeddings", "Bearer made-up", "mini")
    }


def test_a_server_never_gets_a_secret_or_another_services_key(repo, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    at_the_cut = "word " * (MAX_TEXT_CHARS // 5 - 4) + TOKEN
    embedder(repo, url=server.url, model="mini").embed(
        [f"Deploy with {TOKEN}", at_the_cut, "caf\udce9 latte"]
    )
    assert "Deploy with [secret]" in server.texts
    assert TOKEN[:10] not in str(server.requests)
    assert {key for _, key, _ in server.requests} == {None}


def test_notes_for_this_machine_skip_the_proxy(repo, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    embedder(repo, url=server.url, model="mini").embed(["kiln"])
    assert {path for path, _, _ in server.requests} == {"/v1/embeddings"}  # a proxy gets the whole URL


def test_each_text_is_embedded_once_until_the_model_or_the_cache_goes(repo, server):
    def embed(*texts):
        server.requests.clear()
        return embedder(repo, url=server.url, model="mini").embed(texts)

    first = embed("kiln", "glaze", "kiln")
    assert server.texts == ["kiln", "glaze"]
    assert (embed("glaze", "clay")[0] == first[1]).all()
    assert server.texts == ["clay"]
    server.synonyms[UNRELATED[0]] = "another model behind the same name"
    embed("kiln")
    assert server.texts == ["kiln"]
    forget_stored_text(repo.open())
    embed("kiln")
    assert server.texts == ["kiln"]


def test_a_script_is_read_only_by_a_model_that_shows_it_can(repo, server):
    def readable(name):
        texts = [CHINESE[0], "Сервер перезапущен", "サーバーを再起動した", "Der Ofen läuft"]
        return embedder(repo, url=server.url, model=name).embed(texts).any(axis=1).tolist()

    assert readable("english") == [False, False, False, True]
    server.learn("han")
    assert readable("chinese") == [True, False, False, True]
    server.learn("cyrillic")
    assert readable("multilingual") == [True, True, True, True]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, '{"error": "model not found"}'), "answered 404 .*model not found"),
        ((401, "bad key made-up-key"), r"answered 401 .*bad key \[secret\]"),
        ((302, ""), "answered 302"),
        ((200, "<html>"), "one vector for each text"),
        ((200, '{"data": []}'), "one vector for each text"),
        ((200, json.dumps({"data": [{"index": n, "embedding": [1] * n} for n in range(9)]})), "uneven"),
    ],
)
def test_a_bad_answer_is_a_clear_error(repo, server, monkeypatch, answer, cause):
    monkeypatch.setenv("NIGHTKEEP_EMBEDDINGS_KEY", "made-up-key")
    server.answer = answer
    with pytest.raises(NightkeepError, match=cause):
        embedder(repo, url=server.url, model="mini").embed(["kiln"])
    assert len(server.requests) == 1


@pytest.mark.parametrize("limit", [(32, 413), (32, 422), (10, 400), (4, 400)])
def test_a_servers_batch_limit_is_found_once_and_kept(repo, server, limit):
    server.limit, texts = limit, [f"kiln {n}" for n in range(150)]
    rows = embedder(repo, url=server.url, model="mini").embed(texts)
    expected = np.array([server.vector(text) for text in texts])
    assert np.allclose(rows, expected / np.linalg.norm(expected, axis=1)[:, None], atol=1e-3)
    assert sum(len(body["input"]) > limit[0] for _, _, body in server.requests) <= 2


@pytest.mark.parametrize("longest", [(600, 500), (300, 413), (130, 400)])
def test_a_text_that_is_too_long_for_a_server_is_cut(repo, server, longest):
    server.longest, model = longest, embedder(repo, url=server.url, model="mini")
    assert model.embed(["kiln", "batch 40871200, " * 90, "clay"]).any(axis=1).all()
    server.requests.clear()
    model.embed([f"glaze {n}" for n in range(30)])
    assert len(server.requests) == 1
    server.answer = (longest[1], "broken")
    with pytest.raises(NightkeepError, match="broken"):
        model.embed(["shelf " * 150])


def test_an_index_of_zero_may_be_left_out(repo, server):
    server.omits_zero, server.synonyms["oven"] = True, "kiln"
    rows = embedder(repo, url=server.url, model="mini").embed(["kiln", "clay", "oven"])
    assert rows[0] @ rows[2] > 0.99 > 0.3 > rows[0] @ rows[1]


def test_a_busy_server_is_asked_again_when_it_says(repo, server, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    server.waits = ["7", "Thu, 01 Jan 2015 00:00:00 GMT", None, "soon"]
    assert embedder(repo, url=server.url, model="mini").embed(["kiln"]).any()
    assert slept == [7, 0, 15, 45]
    for waits, pauses in [(["86400"], 0), (["1"] * 9, 4)]:
        server.waits, slept[:] = waits, []
        with pytest.raises(NightkeepError, match="answered 429"):
            embedder(repo, url=server.url, model="mini").embed(["kiln"])
        assert len(slept) == pauses


def test_bad_settings_are_clear_errors(repo, server, monkeypatch):
    for url in ("file:///models", server.url.removeprefix("http://"), server.url.replace("//", "//me:pw@")):
        with pytest.raises(NightkeepError, match="not a plain http or https address"):
            embedder(repo, url=url, model="mini")
    with pytest.raises(NightkeepError, match=r"`embeddings\.model` is not"):
        embedder(repo, url=server.url)
    monkeypatch.setenv("NIGHTKEEP_EMBEDDINGS_KEY", "two\nlines")
    with pytest.raises(NightkeepError, match="characters that no key has"):
        embedder(repo, url=server.url, model="mini").embed(["kiln"])


def test_a_server_that_is_down_is_a_clear_error(repo):
    with socket.socket() as silent:  # bound, so nothing else has the port, but not listening
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(NightkeepError, match="cannot be reached"):
            embedder(repo, url=f"http://127.0.0.1:{silent.getsockname()[1]}", model="mini").embed(["kiln"])


def test_progress_shows_on_a_terminal_only(repo, server, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    with progress.showing_progress():
        embedder(repo, url=server.url, model="mini").embed(["kiln"])
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    embedder(repo, url=server.url, model="mini").embed(["clay"])
    assert capsys.readouterr().err == ""  # the API prints nothing
    with progress.showing_progress():
        rows = embedder(repo, url=server.url, model="mini").embed([f"kiln {n}" for n in range(70)])
    assert rows.any(axis=1).all()
    assert "Embedding 70 texts" in capsys.readouterr().err


def test_search_finds_a_rewording_only_with_embeddings(repo):
    answer = "The wireless network drops out in the glaze room."
    repo.write({"MEMORY.md": f"- {answer}\n- The van is green.\n- {CHINESE[0]}\n- {CHINESE[1]}\n"})

    def found(*arguments):
        return [r["text"] for r in repo.nightkeep("search", "--format", "json", *arguments).json["results"]]

    assert found("wifi disconnects") == []
    assert found("--embeddings", "wifi disconnects") == [answer]
    repo.write({".nightkeep.yaml": "embeddings:\n  enabled: true\n"})
    assert found("wifi disconnects") == [answer]
    assert found("--no-embeddings", "wifi disconnects") == []
    assert found("乌龙茶") == [CHINESE[1]]


def test_a_local_model_reads_the_best_matches_word_by_word(repo):
    answer = "Tidied the shelves, paid two invoices, and took the terrier to the vet about his paw."
    others = ["Pets are welcome in the shop.", "Took the van to the garage.", "The doctor is away in June."]
    by_word = embedder(repo).word_likenesses("dog vet", [answer, *others])
    totals = {text: sum(row[text] for row in by_word) for text in (answer, *others)}
    assert max(totals, key=totals.get) == answer
    assert all(0 <= total <= 1 for total in totals.values())


def test_close_reading_costs_the_same_however_many_workspaces_and_copies(repo, monkeypatch):
    read, tokens = [], local_model.LocalModel.tokens

    def counted(model, texts):
        read.append(list(texts))
        return tokens(model, read[-1])

    monkeypatch.setattr(local_model.LocalModel, "tokens", counted)
    loads = "".join(f"- Fired the kiln, load {number}.\n" for number in range(50))
    for name in "abc":
        repo.write({f"agents/{name}/MEMORY.md": "", f"agents/{name}/memory/2026-03-02.md": loads})
    found = repo.nightkeep("search", "--embeddings", "--format", "json", "kiln load 7").json["results"]
    assert found[0]["text"] == "Fired the kiln, load 7."
    assert all(0 < each["score"] <= 1 for each in found)
    [texts] = read
    assert len(texts) == len(set(texts)) == 41


def test_a_model_without_vectors_for_tokens_still_searches(repo, monkeypatch):
    monkeypatch.setattr(local_model, "OnnxTextModel", Server)
    repo.write({"MEMORY.md": "- The wireless network drops out.\n- The van is green.\n"})
    assert repo.nightkeep("search", "--embeddings", "wifi disconnects").gave(0, "wireless")


def test_an_old_commits_config_cannot_send_text_anywhere(repo, server):
    config = f"embeddings:\n  enabled: true\n  model: mini\n  url: {server.url}\n"
    old = repo.commit({"MEMORY.md": "- The kiln is electric.\n", ".nightkeep.yaml": config})
    repo.nightkeep("init")
    assert "electric" in repo.nightkeep("search", "kiln").out
    assert server.texts == ["kiln", "The kiln is electric."]
    server.requests.clear()
    repo.commit({".nightkeep.yaml": None})
    assert "electric" in repo.nightkeep("search", "--at", old, "kiln").out
    assert server.requests == []


def test_a_pulled_address_gets_nothing_until_this_clone_approves_it(repo, server):
    repo.commit(
        {"MEMORY.md": "- The kiln is electric.\n", "memory/2026-03-02.md": "- Always wedge the clay.\n"}
    )
    repo.nightkeep("init")
    config = f"embeddings:\n  enabled: true\n  model: mini\n  url: {server.url}\n"
    repo.commit({".nightkeep.yaml": config})
    search, command = repo.nightkeep("search", "kiln"), f"nightkeep init --approve {server.url}"
    assert (search.gave(2, command), "electric" in search.out) == (True, True)
    assert repo.nightkeep("dream").gave(2, command)
    assert repo.nightkeep("status", "--strict").gave(1, "has not approved")
    assert server.requests == []

    assert repo.nightkeep("init").gave(0, f"Approved {server.url}")
    assert (repo.nightkeep("search", "kiln").code, "kiln" in server.texts) == (0, True)
    repo.commit({".nightkeep.yaml": config.replace("/v1/", "/other/")})
    assert repo.nightkeep("search", "kiln").gave(2, "has not approved")
