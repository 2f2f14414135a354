"""Fit dream/data/model.json to the invented examples in benchmarks/dream_data.

python benchmarks/dream_train.py
"""

import json
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from nightkeep.dream.cues import TOKEN, fold
from nightkeep.dream.model import features

EXAMPLES = Path(__file__).parent / "dream_data"
MODEL = Path(__file__).parent.parent / "dream" / "data" / "model.json"


def examples(name: str) -> list[str]:
    lines = (EXAMPLES / name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def fit() -> dict[str, list[float]]:
    lasting, passing = examples("lasting.txt"), examples("passing.txt")
    vectorizer = TfidfVectorizer(analyzer=lambda text: sorted(features(TOKEN.findall(fold(text)))), min_df=2)
    rows = vectorizer.fit_transform(lasting + passing)
    model = LogisticRegression(C=3, fit_intercept=False, class_weight="balanced", tol=1e-8, max_iter=1000)
    model.fit(rows, [True] * len(lasting) + [False] * len(passing))
    terms = zip(vectorizer.get_feature_names_out(), vectorizer.idf_, model.coef_[0], strict=True)
    return {term: [round(idf, 2), round(weight, 2)] for term, idf, weight in terms}


if __name__ == "__main__":
    lines = [f"{json.dumps(term, ensure_ascii=False)}: {json.dumps(pair)}" for term, pair in fit().items()]
    MODEL.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(f"{MODEL}: {len(lines)} features")
