"""The C++ core, which cpp/bindings documents. Its write-stub writes this file."""

import enum
from collections.abc import Callable, Sequence
from typing import overload

import numpy
from numpy.typing import NDArray

def instruction_set() -> str: ...
def thread_limit() -> int: ...
def helped_seconds() -> float: ...

class KernelKind(enum.Enum):
    linear = 0
    poly = 1
    rbf = 2
    sigmoid = 3
    laplacian = 4
    exponential = 5
    precomputed = 6
    matern = 7

class Measure(enum.Enum):
    dot = 0
    squared_distance = 1
    manhattan_distance = 2

class Kernel:
    def __init__(self, kind: KernelKind, gamma: float, coef0: float, degree: int) -> None: ...
    @property
    def measure(self) -> Measure: ...
    @property
    def smooth(self) -> bool: ...

class Matrix:
    @overload
    def __init__(self, dense: NDArray[numpy.float64]) -> None: ...
    @overload
    def __init__(
        self,
        data: NDArray[numpy.float64],
        indices: NDArray[numpy.int32],
        indptr: NDArray[numpy.int64],
        columns: int,
    ) -> None: ...

def measure_matrix(
    a: Matrix, b: Matrix, measure: Measure, out: NDArray[numpy.float64], threads: int
) -> None: ...
def kernel_matrix(
    a: Matrix, b: Matrix, kernel: Kernel, out: NDArray[numpy.float64], threads: int
) -> None: ...

class Expansion:
    def __init__(
        self, vectors: Matrix, kernel: Kernel, weights: Matrix, accuracy: float, threads: int
    ) -> None: ...
    def evaluate(
        self,
        rows: Matrix,
        out: NDArray[numpy.float64],
        threads: int,
        cuts: NDArray[numpy.float64] | None = None,
    ) -> None: ...

class Tournament:
    def __init__(
        self,
        expansion: Expansion,
        weights: Matrix,
        centres: Matrix,
        cuts: NDArray[numpy.float64],
        threads: int,
    ) -> None: ...
    def play(self, rows: Matrix, out: NDArray[numpy.int32], threads: int) -> None: ...

@overload
def is_canonical(
    indices: NDArray[numpy.int32],
    indptr: NDArray[numpy.int32],
    rows: int,
    columns: int,
    entries: int,
) -> bool: ...
@overload
def is_canonical(
    indices: NDArray[numpy.int64],
    indptr: NDArray[numpy.int64],
    rows: int,
    columns: int,
    entries: int,
) -> bool: ...
def count_votes(
    values: NDArray[numpy.float64], votes: NDArray[numpy.int32], threads: int
) -> None: ...
def couple(pairwise: NDArray[numpy.float64], out: NDArray[numpy.float64], threads: int) -> None: ...
def sparse_rows(
    matrix: NDArray[numpy.float64], origin: NDArray[numpy.float64], threads: int
) -> tuple[NDArray[numpy.float64], NDArray[numpy.int32], NDArray[numpy.int64]]: ...
def take_rows(
    matrix: NDArray[numpy.float64],
    rows: NDArray[numpy.int32],
    out: NDArray[numpy.float64],
    threads: int,
) -> None: ...
def sum_of_squares(values: NDArray[numpy.float64], threads: int) -> float: ...

class Settings:
    def __init__(
        self, max_iterations: int, cache_bytes: int, shrinking: bool, allow_float32: bool
    ) -> None: ...

def solve(
    data: Matrix,
    kernel: Kernel,
    problems: object,
    settings: Settings,
    segments: NDArray[numpy.int32] | None,
    threads: int,
    report: Callable[[float], None],
) -> tuple[NDArray[numpy.float64], NDArray[numpy.float64], NDArray[numpy.uint8]]: ...
def cross_validate(
    data: Matrix,
    kernel: Kernel,
    folds: Sequence[tuple[object, NDArray[numpy.int32], int]],
    Cs: NDArray[numpy.float64],
    settings: Settings,
    segments: NDArray[numpy.int32] | None,
    threads: int,
    report: Callable[[float], None],
) -> list[tuple[NDArray[numpy.float64], NDArray[numpy.float64], NDArray[numpy.float64]]]: ...
def kernel_from_measures(
    measures: NDArray[numpy.float64], kernel: Kernel, out: NDArray[numpy.float64], threads: int
) -> None: ...
def parse_cells(text: str, separator: int) -> NDArray[numpy.float64]: ...
def parse_libsvm(
    text: str, first_line: int, labels_per_row: int, max_index: int
) -> tuple[
    NDArray[numpy.float64],
    NDArray[numpy.int32],
    NDArray[numpy.int64],
    NDArray[numpy.int64],
    NDArray[numpy.int64],
    str,
]: ...
def apply_filters(
    values: NDArray[numpy.float32],
    bounds: NDArray[numpy.int64],
    kind: str,
    group_size: int,
    layout: NDArray[numpy.int32],
    channels: NDArray[numpy.int32],
    floors: NDArray[numpy.float32],
    weights: NDArray[numpy.float32],
    thresholds: NDArray[numpy.float32],
    features: NDArray[numpy.float32],
    threads: int,
) -> None: ...
def interval_quantiles(
    values: NDArray[numpy.float32],
    intervals: NDArray[numpy.int32],
    features: NDArray[numpy.float32],
    threads: int,
) -> None: ...
def measure_features(
    features: NDArray[numpy.float32],
    weights: NDArray[numpy.float32],
    targets: NDArray[numpy.float32],
    groups: NDArray[numpy.int32],
    clip: float,
    measures: NDArray[numpy.float32],
    threads: int,
) -> None: ...
def encode_features(
    features: NDArray[numpy.float32],
    coding: NDArray[numpy.float32],
    codes: NDArray[numpy.int8],
    threads: int,
) -> None: ...
def add_gram(
    codes: NDArray[numpy.int8], factor: float, gram: NDArray[numpy.float64], threads: int
) -> None: ...
def combine_codes(
    factors: NDArray[numpy.float64],
    codes: NDArray[numpy.int8],
    sums: NDArray[numpy.float64],
    threads: int,
) -> None: ...
def add_scores(
    codes: NDArray[numpy.int8],
    weights: NDArray[numpy.float32],
    first: int,
    scores: NDArray[numpy.float64],
    threads: int,
) -> None: ...
def project_codes(
    codes: NDArray[numpy.int8],
    weights: NDArray[numpy.float64],
    sums: NDArray[numpy.float64],
    threads: int,
) -> None: ...
def sweep_codes(
    codes: Sequence[NDArray[numpy.int8]],
    factors: NDArray[numpy.float64],
    order: NDArray[numpy.int64],
    terms: NDArray[numpy.float64],
    epsilon: float,
    stiffness: float,
    bias: float,
    beta: NDArray[numpy.float64],
    seen: NDArray[numpy.float64],
    w: NDArray[numpy.float32],
) -> float: ...

class Episodes:
    def __init__(self) -> None: ...
    def differentiate(
        self,
        points: NDArray[numpy.float32],
        targets: NDArray[numpy.float32],
        costs: NDArray[numpy.float32],
        fitted: int,
        logistic: bool,
        kernel: Kernel,
        C: float,
        by_point: NDArray[numpy.float32],
    ) -> tuple[float, float, float]: ...

class Strings:
    def __init__(
        self, letters: NDArray[numpy.uint8], starts: NDArray[numpy.int64], alphabet: int
    ) -> None: ...

def add_shared_words(
    a: Strings,
    b: Strings,
    pattern: NDArray[numpy.int32],
    weight: float,
    out: NDArray[numpy.float64],
    threads: int,
) -> None: ...
def add_shared_words_in_pairs(
    a: Strings,
    b: Strings,
    pattern: NDArray[numpy.int32],
    weight: float,
    out: NDArray[numpy.float64],
) -> None: ...
def weighted_degree(
    a: Strings, b: Strings, degree: int, out: NDArray[numpy.float64], threads: int
) -> None: ...
def weighted_degree_with_itself(a: Strings, degree: int, out: NDArray[numpy.float64]) -> None: ...
