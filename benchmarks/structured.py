"""The default model's time and memory on made-up text, molecules and sequences, on one thread.

python benchmarks/structured.py text|molecules|sequences ROWS [--rival]

`--rival` times TF-IDF of the same n-grams with a five-fold search of LinearSVC instead, for text.
The peak of memory is the whole process's.
"""

import argparse
import resource
import sys
import time
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import widemargin

TESTED = 1000
Rows = tuple[list[str], np.ndarray]


def text(rows: int, random: np.random.Generator) -> Rows:
    """Twenty words each, by Zipf's law. One word in five leans towards a class."""
    syllables = [a + b for a in "bcdfghklmnprstvw" for b in "aeiou"]
    sizes = np.clip(np.log10(np.arange(10, 50_010)), 1, 4).astype(int)
    words = np.array(["".join(random.choice(syllables, size)) for size in sizes])
    chances = 1 / np.arange(3, len(words) + 3)
    chosen = random.choice(len(words), (rows, 20), p=chances / chances.sum())
    leanings = random.normal(size=len(words)) * (random.random(len(words)) < 0.2)
    values = leanings[chosen].sum(axis=1) + random.normal(0, 0.5, rows)
    return [" ".join(each) for each in words[chosen]], values > np.median(values)


def molecules(rows: int, random: np.random.Generator) -> Rows:
    """Chains of eight pieces, about 30 atoms in all. Each piece adds to the activity."""
    pieces = ["c1ccc(cc1)", "c1ncc(cn1)", "C1CCN(CC1)", "c1sc(cc1)", "C(=O)N", "C(C)", "O", "C"]
    pieces += ["S(=O)(=O)", "C(F)(F)", "c1cc(Cl)c(cc1)", "C1COC(C1)", "N(C)", "C=C", "C(O)"]
    chosen = random.integers(len(pieces), size=(rows, 8))
    values = random.normal(size=len(pieces))[chosen].sum(axis=1) + random.normal(0, 0.5, rows)
    return ["C" + "".join(each) + "C" for each in np.array(pieces)[chosen]], values


def sequences(rows: int, random: np.random.Generator) -> Rows:
    """Of 100 letters. Half have a motif of 12 somewhere, with a tenth of its letters redrawn."""
    letters, bound = random.integers(4, size=(rows, 100)), random.random(rows) < 0.5
    motif = random.integers(4, size=12)
    for row in np.flatnonzero(bound):
        site = letters[row, random.integers(89) :][:12]
        np.copyto(site, motif, where=random.random(12) < 0.9)
    return ["".join(each) for each in np.array([*"ACGT"])[letters]], bound


def rival(X: list[str], y: np.ndarray) -> Any:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    search = GridSearchCV(LinearSVC(), {"C": [0.01, 0.1, 1, 10]}, cv=5)
    return make_pipeline(make_union(words, pieces), search).fit(X, y)


def main() -> None:
    kinds = {each.__name__: each for each in (text, molecules, sequences)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("rows", type=int)
    parser.add_argument("--rival", action="store_true")
    arguments = parser.parse_args()
    rows = arguments.rows
    X, y = kinds[arguments.kind](rows + TESTED, np.random.default_rng(0))
    fit = rival if arguments.rival else widemargin.train
    with threadpool_limits(1):
        start = time.process_time()
        model = fit(X[:rows], y[:rows])
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        score = model.score(X[rows:], y[rows:])
    gigabytes = peak / 2 ** (30 if sys.platform == "darwin" else 20)
    print(
        f"{arguments.kind}, {rows:,} rows: {seconds:.1f} s, {gigabytes:.2f} GB, score {score:.4f}"
    )


if __name__ == "__main__":
    main()
