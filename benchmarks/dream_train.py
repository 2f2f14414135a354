"""Fit the ranker, dream/data/model.json, to labelled passages and to the invented examples in dream_data/.

    python benchmarks/dream_train.py MIRRORS LABELS.tsv [LABELS.tsv ...] [--new-terms] [--exclude WORDS.txt]

LABELS.tsv has the columns repo (OWNER/NAME), head_sha, path, first, last and labels. Each row is a passage,
and its labels mark every lasting statement in it as FIRST[-LAST]:GRADE: 2 for one that the owner would hate
to lose, 1 for a minor one. MIRRORS holds each repository's git directory as OWNER+NAME/repo.

`make model` runs this. Owners are left out in turn, and the gate is set where their picks are durable often
enough. The model records the command, and the SHA-256 of the labels, the invented examples and the cue files.

A term is kept only if the shipped model has it, three owners used it, and it is no name. `--new-terms` lifts
the first condition. Then read the new vocabulary before you ship it: nothing marks a name in Chinese, so list
any that are left in WORDS.txt. Keep that file, like the labels, outside the project.
"""

import argparse
import csv
import json
import math
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from hashlib import sha256
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import vstack
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from nightkeep.agents import DEFAULT_AGENT, profile_named
from nightkeep.dream.cues import TOKEN, shipped_cues
from nightkeep.dream.deep import Gates, best_first
from nightkeep.dream.deep import score as score_candidate
from nightkeep.dream.light import Rater, light_sleep
from nightkeep.dream.ranker import WORD_PARTS, Features, Ranker, describe, note_features, shipped_model
from nightkeep.dream.rem import rem_sleep
from nightkeep.dream.screening import Note, barred_lines, noise_in
from nightkeep.dream.statements import Statement, sections_of
from nightkeep.markdown.document import Document
from nightkeep.review.proposal import Proposal
from nightkeep.text.dates import day_of
from nightkeep.text.words import stem

PROJECT = Path(__file__).resolve().parent.parent
EXAMPLES = PROJECT / "benchmarks" / "dream_data"
MODEL = PROJECT / "dream" / "data" / "model.json"
INVENTED = ""  # as an owner
INVENTED_SHARE = 2.5  # of each such example, which is then split with its copy without words
LEAST_OWNERS = 3
LEAST_USES = 6
FOLDS = 7
DURABLE_SHARE = 0.85
WORTH = {0: 0, 1: 0.45, 2: 1}  # what the model is fitted to, by grade
# How freely each part's weights may grow. Words are scaled to unit length, and the other features are not.
SCALES = {
    "words": 1,
    "title words": 0.5,
    "cues": 0.3,
    "label": 0.3,
    "title": 0.3,
    "shape": 0.08,
    "neighbour": 0.15,
    "note": 0.1,
}

CUES, PROFILE = shipped_cues(), profile_named(DEFAULT_AGENT)


class LabelledNote(NamedTuple):
    repo: str
    note: Note
    read: set[int]  # the lines that the labeller saw
    grades: dict[tuple[int, int], int]  # by first and last line

    @property
    def owner(self) -> str:
        return self.repo.partition("/")[0]

    def marks(self, first: int, last: int) -> dict[tuple[int, int], int]:
        return {span: grade for span, grade in self.grades.items() if span[0] <= last and first <= span[1]}


class Example(NamedTuple):
    owner: str
    statement: Statement
    features: Features
    grade: int


def read_labels(mirrors: Path, files: list[Path]) -> list[LabelledNote]:
    notes: dict[tuple[str, str], LabelledNote] = {}
    for row in (
        row
        for file in files
        for row in csv.DictReader(file.read_text("utf-8-sig").splitlines(), delimiter="\t")
    ):
        repo, path = row["repo"], row["path"]
        if (repo, path) not in notes:
            mirror = mirrors / repo.replace("/", "+") / "repo"
            data = subprocess.check_output(
                ["git", f"--git-dir={mirror}", "cat-file", "blob", f"{row['head_sha']}:{path}"]
            )
            day = day_of(path[path.rfind("memory/") :]) or date.min
            notes[repo, path] = LabelledNote(repo, Note(Document(data, path), day), set(), {})
        notes[repo, path].read.update(range(int(row["first"]), int(row["last"]) + 1))
        for first, last, grade in re.findall(r"(\d+)(?:-(\d+))?:([12])", row["labels"] or ""):
            notes[repo, path].grades[int(first), int(last or first)] = int(grade)
    return list(notes.values())


def invented_notes() -> Iterator[LabelledNote]:
    """A blank line parts two notes, and a statement's grade stands in place of its bullet."""
    for text in (EXAMPLES / "examples.txt").read_text("utf-8").split("\n\n")[1:]:
        lines = text.splitlines()
        grades = {(n, n): int(line[0]) for n, line in enumerate(lines, 1) if line[:2] in ("1 ", "2 ")}
        document = Document(re.sub(r"(?m)^[012] ", "- ", text).encode())
        yield LabelledNote(INVENTED, Note(document, date.min), set(range(1, len(lines) + 1)), grades)


def examples_in(labelled: LabelledNote) -> Iterator[Example]:
    barred = barred_lines(labelled.note, PROFILE, CUES)
    sections = sections_of(labelled.note.document, labelled.note.day, CUES, barred)
    of_note = note_features(sections, barred)

    def side_by_side(statements: list[Statement]) -> Iterator[Example]:
        rated = [one for one in statements if not one.is_caption and not noise_in(one, barred)]
        for statement, features in describe(rated, of_note).items():
            if statement.place.line in labelled.read:
                marks = labelled.marks(statement.source.line, statement.source.end)
                yield Example(labelled.owner, statement, features, max(marks.values(), default=0))
        for statement in statements:
            yield from side_by_side(statement.children())

    for section in filter(None, sections):
        if not labelled.read.isdisjoint(range(section[0].source.line, section[-1].source.end + 1)):
            yield from side_by_side(section)


def names_among(examples: list[Example]) -> set[str]:
    """Return the stems of words that mostly have a capital where no sentence or title calls for one."""
    capitals, uses = Counter(), Counter()
    for example in examples:
        words = TOKEN.findall(example.statement.claim)
        for before, word in pairwise(words):
            if before.isalpha() and not before[0].isupper() and len(word) > 1:
                uses[stem(word.lower())] += 1
                capitals[stem(word.lower())] += 1 if word != word.lower() else 0
    seen = {
        name
        for example in examples
        for group in example.features
        if group.part in WORD_PARTS
        for name in group.names
        if " " not in name
    }
    never_inside = {name for name in seen - uses.keys() if name.isalpha() and len(name) > 1}
    return never_inside | {name for name, count in uses.items() if capitals[name] * 2 > count}


def vocabulary(examples: list[Example], excluded: set[str]) -> dict[str, float]:
    """Return the inverse document frequency of each term that may be shipped."""
    owners, uses = defaultdict(set), Counter()
    for example in examples:
        terms = {term for group in example.features if group.part in WORD_PARTS for term in group.names}
        uses.update(terms)
        for term in terms:
            owners[term].add(example.owner)
    return {
        term: round(math.log(len(examples) / count), 1)
        for term, count in sorted(uses.items())
        if count >= LEAST_USES and len(owners[term] - {INVENTED}) >= LEAST_OWNERS
        if term not in excluded and excluded.isdisjoint(term.split())
    }


def fit(examples: list[Example], excluded: set[str]) -> Ranker:
    unfitted = Ranker(0, vocabulary(examples, excluded), {})
    rows = []
    for example in examples:
        row = defaultdict(float)
        for group in example.features:
            values = unfitted.idf if group.part in WORD_PARTS else dict.fromkeys(group.names, 1)
            scale = unfitted.scale(group) * SCALES[group.part]
            for name in values.keys() & group.names:
                row[f"{group.part}|{name}"] += values[name] * scale
        rows.append(row)
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(rows)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    worth, shares = np.array([WORTH[example.grade] for example in examples]), _shares(examples)
    # Each example counts as kept by its worth, and as not kept by the rest.
    regression = LogisticRegression(
        solver="liblinear", dual=True, intercept_scaling=3, tol=0.01, max_iter=500, random_state=0
    ).fit(
        vstack([matrix[worth > 0], matrix[worth < 1]]),
        np.repeat([True, False], [np.count_nonzero(worth > 0), np.count_nonzero(worth < 1)]),
        np.concatenate([(shares * worth)[worth > 0], (shares * (1 - worth))[worth < 1]]),
    )
    weights: dict[str, dict[str, float]] = {part: {} for part in SCALES}
    for feature, coefficient in zip(vectorizer.feature_names_, regression.coef_[0], strict=True):
        part, _, name = feature.partition("|")
        if weight := round(float(coefficient) * SCALES[part], 2):
            weights[part][name] = weight
    return Ranker(round(float(regression.intercept_[0]), 2), unfitted.idf, weights)


def _shares(examples: list[Example]) -> np.ndarray:
    """Copies count as one example, a child as half of one, and a wordy owner's for a little less."""
    copies = Counter((example.owner, example.statement.claim) for example in examples)
    sizes = Counter(example.owner for example in examples if example.owner != INVENTED)
    by_owner = {owner: (sizes.total() / len(sizes) / size) ** 0.3 for owner, size in sizes.items()}
    return np.array(
        [
            by_owner.get(owner, INVENTED_SHARE)
            / copies[owner, statement.claim]
            / (2 if statement.is_child else 1)
            for owner, statement, _, _ in examples
        ]
    )


def picks(notes: list[LabelledNote], model: Ranker) -> list[Proposal]:
    """Return what `dream --backfill` would propose from one workspace's notes, beside an empty MEMORY.md."""
    reader = Rater(CUES, model, PROFILE)
    statements = light_sleep((labelled.note for labelled in notes), reader).statements
    today = max(labelled.note.day for labelled in notes)
    candidates = best_first(rem_sleep(statements, []), lambda one: score_candidate(one, ".", today, (), {}))
    gated = Gates(statements, limit=1000).in_order(candidates)
    likely = takewhile(lambda one: one.proposal.signals["durability"] >= 0.2, gated)
    return [one.proposal for one in likely if all(gate.is_open for gate in one.gates)]


def score(notes: list[LabelledNote], models: dict[str, Ranker], shift: float) -> tuple[float, float]:
    """Return the share of picks that are durable, and of must-keeps that are found. `models` is by owner."""
    workspaces = defaultdict(dict)
    for labelled in notes:
        path = labelled.note.document.path
        workspaces[labelled.repo, path[: path.rfind("memory/")]][path] = labelled
    verdicts, found = [], set()
    for (repo, _), by_path in workspaces.items():
        for proposal in picks(list(by_path.values()), shifted(models[repo.partition("/")[0]], shift)):
            marks = [(path, by_path[path].marks(line, end)) for path, line, end in proposal.sources]
            found.update((repo, path, span) for path, spans in marks for span in spans if spans[span] == 2)
            if proposal.sources[0].line in by_path[proposal.sources[0].path].read:
                verdicts.append(1 if marks[0][1] else 0)
    must_keeps = [grade for labelled in notes for grade in labelled.grades.values() if grade == 2]
    return sum(verdicts) / max(1, len(verdicts)), len(found) / max(1, len(must_keeps))


def shifted(model: Ranker, shift: float) -> Ranker:
    return Ranker(round(model.bias + shift, 2), model.idf, model.weights)


def held_out_models(examples: list[Example], excluded: set[str]) -> dict[str, Ranker]:
    """Return, for each owner, a model that was fitted without that owner."""
    must_keeps = Counter(example.owner for example in examples if example.grade == 2)
    owners = sorted({example.owner for example in examples} - {INVENTED}, key=lambda o: (-must_keeps[o], o))
    models = {}
    for fold in filter(None, (owners[start::FOLDS] for start in range(FOLDS))):
        models |= dict.fromkeys(
            fold, fit([example for example in examples if example.owner not in fold], excluded)
        )
    return models


def choose_shift(notes: list[LabelledNote], models: dict[str, Ranker]) -> float:
    """Return the most that can be added to the bias while enough of the held-out picks are durable."""
    low, high = -0.6, 1.0
    while high - low > 0.11:
        middle = round((low + high) / 2, 2)
        durable, found = score(notes, models, middle)
        print(
            f"bias {middle:+.2f}, held out: {durable:.1%} of picks durable, {found:.1%} of must-keeps found"
        )
        low, high = (middle, high) if durable >= DURABLE_SHARE else (low, middle)
    return low


def provenance(options: argparse.Namespace) -> dict[str, object]:
    """Return the command and the hash of each input. Files outside the project go by their names alone."""
    outside = [*options.labels, *filter(None, [options.exclude])]
    inside = [EXAMPLES / "examples.txt", *sorted((MODEL.parent / "cues").iterdir())]
    names = {path: path.name for path in outside} | {
        path: path.relative_to(PROJECT).as_posix() for path in inside
    }
    command = ["python benchmarks/dream_train.py MIRRORS", *(path.name for path in options.labels)]
    command += [f"--exclude {options.exclude.name}"] if options.exclude else []
    command += [f"--shift={options.shift}"] if options.shift is not None else []
    command += ["--new-terms"] if options.new_terms else []
    hashes = {name: sha256(path.read_text("utf-8").encode()).hexdigest() for path, name in names.items()}
    return {"command": " ".join(command), "inputs": hashes}


def write(model: Ranker, path: Path, options: argparse.Namespace) -> None:
    content = {**provenance(options), "bias": model.bias, "idf": model.idf, "weights": model.weights}
    path.write_text(json.dumps(content, ensure_ascii=False, indent=0) + "\n", "utf-8")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mirrors", type=Path)
    parser.add_argument("labels", type=Path, nargs="+")
    parser.add_argument("--exclude", type=Path, help="terms to leave out, one a line")
    parser.add_argument("--new-terms", action="store_true", help="allow terms that the shipped model lacks")
    parser.add_argument("--folds", type=Path, help="a folder for each owner's held-out model")
    parser.add_argument("--shift", type=float, help="move the bias by this much, and skip the slow search")
    parser.add_argument("--output", type=Path, default=MODEL)
    options = parser.parse_args(arguments)

    notes = read_labels(options.mirrors, options.labels)
    examples = [example for labelled in (*notes, *invented_notes()) for example in examples_in(labelled)]
    # Cues must carry a statement by themselves where the words are unknown, as in a user's own language.
    examples += [
        example._replace(features=tuple(group for group in example.features if group.part not in WORD_PARTS))
        for example in examples
        if example.owner == INVENTED
    ]
    excluded = names_among(examples) | set(
        options.exclude.read_text("utf-8").splitlines() if options.exclude else ()
    )
    if not options.new_terms:
        excluded |= vocabulary(examples, set()).keys() - shipped_model().idf.keys()
    models = held_out_models(examples, excluded) if options.folds or options.shift is None else {}
    shift = choose_shift(notes, models) if options.shift is None else options.shift
    model = shifted(fit(examples, excluded), shift)
    write(model, options.output, options)
    for owner in models if options.folds else ():
        write(shifted(models[owner], shift), options.folds / f"{owner}.json", options)
    print(
        f"{options.output}: {len(examples):,} examples, {len(model.idf):,} terms, bias moved by {shift:+.2f}"
    )


if __name__ == "__main__":
    main()
