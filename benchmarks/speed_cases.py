"""The cases of the speed benchmarks: generated ones, and public data sets in a given folder."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.datasets import make_classification, make_friedman1
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import scale

import widemargin

Data = tuple[Any, np.ndarray]

# Where Debian's package dataset-fashion-mnist puts its files.
FASHION = Path("/usr/share/datasets/fashion-mnist")


class Case(NamedTuple):
    estimator: str
    params: dict[str, Any]
    load: Callable[[], Data]

    def split(self) -> tuple[Any, np.ndarray, Any, np.ndarray]:
        """Four fifths of the shuffled rows to train on, and the rest to predict."""
        X, y = self.load()
        shuffled = np.random.default_rng(0).permutation(len(y))
        train, test = shuffled[: len(y) * 4 // 5], shuffled[len(y) * 4 // 5 :]
        return X[train], y[train], X[test], y[test]


def clusters(rows: int, features: int, informative: int, classes: int = 2) -> Data:
    X, y = make_classification(
        rows, features, n_informative=informative, n_classes=classes, flip_y=0.02, random_state=0
    )
    return scale(X), y


def documents(rows: int, words: int, topics: int) -> Data:
    """Words by Zipf's law, a tenth of them replaced by words of the document's topic."""
    rng = np.random.default_rng(0)
    y = rng.integers(topics, size=rows)
    row = np.repeat(np.arange(rows), 120)
    word = (words ** rng.random(len(row))).astype(int)
    word = np.where(rng.random(len(row)) < 0.1, (word + 997 * (y[row] + 1)) % words, word)
    counts = sp.csr_matrix((np.ones(len(row)), (row, word)), shape=(rows, words))
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts), y


def answers(rows: int, questions: int) -> Data:
    """Categories of eight values, as standardised indicators."""
    X, y = clusters(rows, questions, 10)
    return scale(np.eye(8)[np.clip(2 * X + 4, 0, 7).astype(int)].reshape(rows, -1)), y


def table(path: Path) -> Data:
    """A CSV file with its categories as indicators, and every column standardised."""
    frame = pd.read_csv(path)
    y, X = frame.iloc[:, -1], pd.get_dummies(frame.iloc[:, :-1]).astype(float)
    X = np.ascontiguousarray(scale(X.fillna(X.median()).to_numpy()))
    return X, scale(y) if y.nunique() > 50 else pd.factorize(y)[0]


def surface(rows: int) -> Data:
    X, y = make_friedman1(rows, noise=1.0, random_state=0)
    return scale(X), scale(y)


GENERATED = {
    "narrow": Case("SVC", {"C": 1, "gamma": 0.05}, lambda: clusters(30_000, 20, 10)),
    "ten-classes": Case("SVC", {"C": 3, "gamma": 0.03}, lambda: clusters(12_000, 30, 15, 10)),
    "wide": Case("SVC", {"C": 3, "gamma": 0.002}, lambda: clusters(5_000, 500, 20, 3)),
    "indicators": Case("SVC", {}, lambda: answers(10_000, 30)),
    "few-rows": Case("SVC", {"C": 10, "gamma": 1e-4}, lambda: clusters(250, 10_000, 20)),
    "text": Case("SVC", {"C": 10, "gamma": 0.5}, lambda: documents(4_000, 50_000, 8)),
    "nu": Case("NuSVC", {"nu": 0.3, "gamma": 0.05}, lambda: clusters(15_000, 20, 10)),
    "regression": Case("SVR", {"C": 1, "gamma": 0.1}, lambda: surface(15_000)),
    "one-class": Case("OneClassSVM", {"nu": 0.2, "gamma": 0.02}, lambda: clusters(15_000, 50, 10)),
}


def fashion_images(part: str = "train", rows: int | None = None) -> Data:
    pixels = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())[8:]
    X = np.frombuffer(pixels, np.uint8).reshape(len(labels), -1)[:rows] / 255
    return X, np.frombuffer(labels, np.uint8)[:rows].astype(int)


def public_cases(folder: Path) -> dict[str, Case]:
    """docs/measurements.md says where each file comes from."""

    def file(name: str, prepare: Callable[[Any], Any] = lambda X: X) -> Callable[[], Data]:
        def load() -> Data:
            data = widemargin.read(folder / name)
            return prepare(narrow_indices(data.X)), np.unique(data.y, return_inverse=True)[1]

        return load

    def prices() -> Data:
        data = widemargin.read(folder / "cadata.csv.gz")
        return scale(data.X), scale(data.y)

    dense, tfidf = (lambda X: X.toarray()), TfidfTransformer(sublinear_tf=True).fit_transform
    cubic = {"C": 1, "kernel": "poly", "degree": 3, "gamma": 0.004, "coef0": 1.0}
    return {
        "a9a": Case("SVC", {"C": 1, "gamma": 0.05}, file("a9a.gz")),
        "w8a": Case("SVC", {"C": 8, "gamma": 0.05}, file("w8a.gz")),
        "ijcnn1": Case("SVC", {"C": 32, "gamma": 2.0}, file("ijcnn1.gz", dense)),
        "cod-rna": Case("SVC", {"C": 10, "gamma": 0.125}, file("cod-rna.gz", dense)),
        "letter": Case("SVC", {"C": 10, "gamma": 0.25}, file("letter.csv.gz", scale)),
        "shuttle": Case("SVC", {"C": 100, "gamma": 0.11}, file("shuttle.csv.gz", scale)),
        "fashion-10k": Case("SVC", {"C": 10, "gamma": 0.01}, lambda: fashion_images(rows=12_500)),
        "usps-poly": Case("SVC", cubic, file("usps_train.csv.gz", scale)),
        "reuters": Case("SVC", {"C": 10, "gamma": 0.5}, file("r8_train.counts.gz", tfidf)),
        "news20": Case("SVC", {"C": 10, "gamma": 0.5}, file("news20.t.gz", tfidf)),
        "arcene": Case("SVC", {"C": 10, "gamma": 1e-4}, file("arcene.csv.gz", scale)),
        "magic-nu": Case("NuSVC", {"nu": 0.35, "gamma": 0.1}, file("magic.csv.gz", scale)),
        "cadata-svr": Case("SVR", {"C": 10, "epsilon": 0.1, "gamma": 0.5}, prices),
        "phishing-one": Case("OneClassSVM", {"nu": 0.2, "gamma": 2.0}, file("phishing.gz", dense)),
    }


def indicator_cases(folder: Path) -> dict[str, Case]:
    """Dense tables that are mostly standardised indicators, as `train` makes them."""

    def census() -> Data:
        X, y = public_cases(folder)["a9a"].load()
        return scale(X.toarray()), y

    return {
        "ames": Case("SVR", {}, lambda: table(folder.parent / "tables/ames.csv.gz")),
        "splice": Case("SVC", {}, lambda: table(folder.parent / "tables/splice.csv.gz")),
        "a9a-dense": Case("SVC", {}, census),
    }


def narrow_indices(X: Any) -> Any:
    """scikit-learn's SVMs refuse 64-bit sparse indices."""
    if not sp.issparse(X):
        return X
    return sp.csr_matrix((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
