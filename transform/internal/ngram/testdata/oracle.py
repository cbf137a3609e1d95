"""Gives scikit-learn's and Python's answers to the questions that the tests ask in JSON on standard input."""

import base64
import json
import re
import sys
import unicodedata
from typing import Any

from sklearn.feature_extraction import text
from sklearn.pipeline import make_pipeline


def vectorize(case: dict[str, Any], corpus: dict[str, list[str]]) -> dict[str, Any]:
    """Fits the vectorizer that the case spells in Python, and transforms the test texts."""
    train, test = (
        [base64.b64decode(t).decode(errors="replace") for t in corpus[part]]
        for part in ("Train", "Test")
    )
    vectorizer = eval(case["Python"], {**vars(text), "make_pipeline": make_pipeline}).fit(train)
    rows = vectorizer.transform(test)
    rows.eliminate_zeros()
    rows.sort_indices()
    named = hasattr(vectorizer, "vocabulary_")
    return {
        "Terms": vectorizer.get_feature_names_out().tolist() if named else None,
        "Width": rows.shape[1],
        "Starts": rows.indptr.tolist(),
        "Indexes": rows.indices.tolist(),
        "Values": rows.data.tolist(),
    }


def describe(characters: str) -> dict[str, str]:
    """Says what Python makes of each character that its version of Unicode has."""
    known = [c for c in characters if unicodedata.category(c) != "Cn"]
    joined = "".join(known)
    return {
        "Known": joined,
        "Word": "".join(re.findall(r"\w", joined)),
        "Space": "".join(re.findall(r"\s", joined)),
        "Lower": "".join(f"{c}Σ A{c}Σ AΣ{c} AΣ{c}A " for c in known).lower(),
        "Unicode": text.strip_accents_unicode(joined),
        "ASCII": text.strip_accents_ascii(joined),
    }


if __name__ == "__main__":
    asked = json.load(sys.stdin.buffer)
    answers = {
        "Characters": describe(asked["Characters"]),
        "Cases": [vectorize(case, asked["Corpora"][case["Corpus"]]) for case in asked["Cases"]],
    }
    print(json.dumps(answers))
