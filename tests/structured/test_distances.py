"""Each kernel against its plain definition."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from structured.cases import letters

from widemargin import _core
from widemargin.structured import distances
from widemargin.structured.distances import (
    LETTER,
    Compared,
    Coordinates,
    Distance,
    GappedKmers,
    MinMax,
    WeightedDegree,
)

WIDTH = 400
RANDOM = np.random.default_rng(0)
# The long repeat has counts whose products overflow the core's narrow sums.
DNA = [letters(RANDOM, "ACGTACGTN", n) for n in RANDOM.integers(1, 20, 36)] + ["", "N", "A" * WIDTH]
COUNTS = RANDOM.poisson(0.4, (40, 30)) * (np.arange(40) > 1)[:, None] * 1.0


@pytest.fixture(autouse=True)
def _several_blocks(monkeypatch):
    monkeypatch.setattr(distances, "_BLOCK_ROWS", 34)


def as_rows(sequences):
    rows = np.zeros((len(sequences), WIDTH))
    for row, sequence in zip(rows, sequences, strict=True):
        row[: len(sequence)] = [(1 + "ACGTN".index(letter)) * LETTER for letter in sequence]
    return sparse.csr_matrix(rows)


def between_unit_rows(counts):
    words = list({word for each in counts for word in each})
    rows = np.array([[each[word] for word in words] for each in counts], float)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
    return cdist(rows, rows, "sqeuclidean")


def gapped(sequence, size, window):
    padded = "N" * window + sequence + "N" * window
    words = (
        (places, "".join(padded[start + place] for place in places))
        for start in range(len(padded) - window + 1)
        for places in combinations(range(window), size)
    )
    return Counter(word for word in words if "N" not in word[1])


def assert_gives(distance, X, expected):
    compared = Compared([distance], X, threads=1)
    assert_allclose(compared.among_themselves(), distance.weight * expected, atol=1e-12)
    assert_allclose(np.hstack([*compared.against(X)]), distance.weight * expected, atol=1e-12)
    assert_allclose(compared.kernel_matrix(), np.exp(-distance.weight * expected), atol=1e-12)
    assert_array_equal(Compared([distance], X, 2).kernel_matrix(), compared.kernel_matrix())


@pytest.mark.parametrize("kind", [Distance, Coordinates])
def test_squared_euclidean(kind):
    expected = cdist(COUNTS[:, 3:25], COUNTS[:, 3:25], "sqeuclidean")
    assert_gives(kind(3, 25, 0.1), sparse.csr_matrix(COUNTS), expected)


def test_min_max():
    low, high = (f(COUNTS[:, None], COUNTS).sum(axis=2) for f in (np.minimum, np.maximum))
    expected = np.where(high > 0, 1 - low / high.clip(1), 0)
    assert_gives(MinMax(0, 30, 0.7), sparse.csr_matrix(COUNTS), expected)


@pytest.mark.parametrize(("size", "window"), [(1, 3), (3, 3), (4, 7)])
def test_gapped_kmers(size, window):
    expected = between_unit_rows([gapped(each, size, window) for each in DNA])
    assert_gives(GappedKmers(0, WIDTH, 0.5, 4, size, window), as_rows(DNA), expected)


def test_gapped_kmers_on_both_strands():
    others = [each[::-1].translate(str.maketrans("ACGT", "TGCA")) for each in DNA]
    counts = [gapped(a, 3, 5) + gapped(b, 3, 5) for a, b in zip(DNA, others, strict=True)]
    distance = GappedKmers(0, WIDTH, 0.5, 4, 3, 5, both_strands=True)
    assert_gives(distance, as_rows(DNA), between_unit_rows(counts))


def test_gapped_kmers_of_classes_of_letters():
    counts = [gapped(each.translate(str.maketrans("GT", "AC")), 2, 4) for each in DNA]
    distance = GappedKmers(0, WIDTH, 1.0, 2, 2, 4, classes=(0, 1, 0, 1))
    assert_gives(distance, as_rows(DNA), between_unit_rows(counts))


def test_weighted_degree():
    def words(each):
        found = ((at, each[at : at + d]) for d in (1, 2, 3) for at in range(len(each) - d + 1))
        return Counter({word: np.sqrt(4 - len(word[1])) for word in found if "N" not in word[1]})

    expected = between_unit_rows([words(each) for each in DNA])
    assert_gives(WeightedDegree(0, WIDTH, 1.0, 4, 3), as_rows(DNA), expected)


def test_distances_add_up():
    X, parts = sparse.csr_matrix(COUNTS), [Distance(0, 10, 0.2), MinMax(10, 30, 0.5)]
    first, second = (Compared([each], X, 1).kernel_matrix() for each in parts)
    assert_allclose(Compared(parts, X, 1).kernel_matrix(), first * second)


@pytest.mark.parametrize("starts", [[], [1, 2], [0, 2, 1], [0, 70_001], [0, 70_000]])
def test_the_core_refuses_starts_that_do_not_fit(starts):
    with pytest.raises(ValueError, match=r"do not fit|too long"):
        _core.Strings(np.zeros(70_000, np.uint8), np.array(starts, np.int64), 4)


@pytest.mark.parametrize("pattern", [[], [1], [0, -1], [*range(9)]])
def test_the_core_refuses_a_pattern_that_it_cannot_count(pattern):
    strings = _core.Strings(np.zeros(9, np.uint8), np.array([0, 9]), 4)
    with pytest.raises(ValueError, match="pattern"):
        _core.add_shared_words(strings, strings, np.array(pattern, np.int32), 1, np.eye(1), 1)
