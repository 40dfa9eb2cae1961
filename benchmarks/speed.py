"""Time widemargin against the SVMs that are installed, and against the machine's limit.

    python benchmarks/speed.py [CASE ...] [--data FOLDER] [--peers sklearn,intel32] [--chart FILE]

Without --data the cases are generated. docs/measurements.md has the method.
"""

import argparse
from itertools import combinations
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from contenders import apart, as_preferred, build, installed_peers, seconds
from matplotlib.figure import Figure
from sklearn.metrics import r2_score
from speed_cases import GENERATED, clusters, indicator_cases, public_cases

import widemargin
from widemargin import _core

# Operations to turn a dot product into a kernel value and add it to a sum.
FINISH_FLOPS = {"rbf": 18, "poly": 6}


class Timing(NamedTuple):
    fit: float
    predict: float
    score: float


class Details(NamedTuple):
    one_thread: float
    two_threads: float
    serial: float  # the time in which the second thread has nothing to do
    default_cache: float
    kkt: float
    flops: float


def measure(contender: str, estimator: str, params: dict[str, Any], data: Any) -> Timing | None:
    X, y, X_test, y_test = data
    X, X_test = as_preferred(contender, X), as_preferred(contender, X_test)
    if not (model := build(contender, estimator, params)):
        return None
    model.fit(X[:400], y[:400])
    fit = seconds(lambda: model.fit(X, y))
    predict = seconds(lambda: model.predict(X_test))
    predicted = model.predict(X_test)
    expected = 1 if estimator == "OneClassSVM" else y_test
    score = r2_score(y_test, predicted) if estimator == "SVR" else np.mean(predicted == expected)
    return Timing(fit, predict, float(score))


def examine(estimator: str, params: dict[str, Any], data: Any) -> Details:
    X, y = data[:2]
    changes = {"n_jobs": 1}, {"n_jobs": 2}, {"cache_size": 200}
    models = [build("widemargin", estimator, params | change) for change in changes]

    def fit(model: Any) -> tuple[float, float]:
        helped = _core.helped_seconds()
        time = seconds(lambda: model.fit(X, y), most=1)
        return time, time - (_core.helped_seconds() - helped)

    # They take turns, so that a slow spell of the machine falls on all alike.
    (one, _), (two, serial), (cached, _) = np.median([[*map(fit, models)] for _ in range(7)], 0)
    kkt = widemargin.certify(models[-1], X, y).kkt_violation
    return Details(one, two, serial, cached, kkt, unavoidable_flops(models[-1], X, y))


def unavoidable_flops(model: Any, X: Any, y: np.ndarray) -> float:
    """What it takes merely to check the optimum: each problem's support vectors against its rows,
    with no kernel value computed twice and no zero multiplied."""

    def within(support: float, rows: float) -> float:
        return support * (rows - support / 2)

    if hasattr(model, "classes_"):
        rows, own = np.bincount(y), y[model.support_]
        used = sp.csr_array(model.dual_coef_).toarray() != 0
        entries = sum(map(within, model.n_support_.astype(float), rows))
        for i, j in combinations(range(len(rows)), 2):
            a, b = used[j - 1, own == i].sum(), used[i, own == j].sum()
            entries += a * rows[j] + b * rows[i] - a * b
    else:
        entries = within(len(model.support_), len(y))
    if sp.issparse(X):
        products = (X != 0).mean(axis=0) @ (model.support_vectors_ != 0).mean(axis=0).T
    else:
        products = X.shape[1]
    return entries * (2 * float(np.sum(products)) + FINISH_FLOPS[model.kernel])


def peak_flops() -> float:
    """The best rate of a large float32 matrix product, on every core."""
    a = np.random.default_rng(0).random((3000, 3000), dtype=np.float32)
    b = a.copy()
    return 2 * len(a) ** 3 / min(seconds(lambda: a @ b, most=1) for _ in range(5))


def small_calls(contender: str) -> tuple[float, float]:
    X, y = clusters(50, 20, 10)
    model = build(contender, "SVC", {})
    return seconds(lambda: model.fit(X, y), 1000), seconds(lambda: model.predict(X[:1]), 1000)


def draw(ratios: dict[str, tuple[float, float]], path: Path) -> None:
    figure = Figure(figsize=(8, 1 + 0.28 * len(ratios)), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for ax, phase, values in zip(
        panels, ("Fit", "Predict"), zip(*ratios.values(), strict=True), strict=True
    ):
        ax.bar_label(ax.barh(list(ratios), values, color="#2a6f97"), fmt="%.1f×", padding=3)
        ax.set_title(f"{phase}: {geometric_mean(values):.1f}× the fastest peer", loc="left")
        ax.spines[["top", "right", "bottom"]].set_visible(False)
        ax.set(xticks=[], xlim=(0, 1.2 * max(values)))
    panels[0].invert_yaxis()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--peers", default=",".join(installed_peers()))
    parser.add_argument("--chart", type=Path, help="draw the ratios in this image file")
    args = parser.parse_args()
    cases = public_cases(args.data) if args.data else GENERATED
    names = args.cases or list(cases)
    cases = cases | (indicator_cases(args.data) if args.data else {})
    if unknown := set(names) - set(cases):
        parser.error(f"no case {unknown.pop()}; choose from {', '.join(cases)}")

    peak = apart(peak_flops)
    print(f"Peak: {peak / 1e9:.0f} GFLOP/s. Times are in milliseconds.\n")
    peers = [peer for peer in args.peers.split(",") if peer]
    columns = ["Case", "Limit", "Fit", "One thread", "200 MB cache", "Predict"]
    columns += ["Two against one", "Serial share", "KKT", "Score"]
    columns += ["Peer's score", "Peer's fit", "Ratio", "Peer's predict", "Ratio"] * bool(peers)
    print(f"| {' | '.join(columns)} |\n|" + "---|" * len(columns))
    ratios, gains, shares = {}, [], []
    for name in names:
        job = cases[name].estimator, cases[name].params, cases[name].split()
        ours, details = apart(measure, "widemargin", *job), apart(examine, *job)
        times = (
            details.flops / peak,
            ours.fit,
            details.one_thread,
            details.default_cache,
            ours.predict,
        )
        gains.append(details.one_thread / details.two_threads)
        shares.append(details.serial / details.one_thread)
        cells = [
            name,
            *(f"{t * 1e3:.1f}" for t in times),
            f"{gains[-1]:.2f}×",
            f"{shares[-1]:.0%}",
            f"{details.kkt:.1e}",
            f"{ours.score:.4f}",
        ]
        if theirs := {peer: timing for peer in peers if (timing := apart(measure, peer, *job))}:
            fit = min((timing.fit, peer) for peer, timing in theirs.items())
            predict = min((timing.predict, peer) for peer, timing in theirs.items())
            ratios[name] = fit[0] / ours.fit, predict[0] / ours.predict
            cells.append(f"{theirs[fit[1]].score:.4f}")
            for (time, peer), ratio in zip((fit, predict), ratios[name], strict=True):
                cells += [f"{time * 1e3:.0f} {peer}", f"{ratio:.1f}×"]
        print(f"| {' | '.join(cells)} |", flush=True)

    print(f"\nTwo threads against one: {geometric_mean(gains):.2f}× (geometric mean).")
    print(f"Serial share: median {median(shares):.0%}, worst {max(shares):.0%}.")
    if ratios:
        fit, predict = (geometric_mean(values) for values in zip(*ratios.values(), strict=True))
        print(f"Geometric mean: fit {fit:.1f}×, predict {predict:.1f}×.")
    for contender in "widemargin", "sklearn":
        fit, predict = apart(small_calls, contender)
        print(
            f"{contender}: fit 50 rows {fit * 1e6:.0f} µs, predict one row {predict * 1e6:.0f} µs"
        )
    if args.chart and ratios:
        draw(ratios, args.chart)


if __name__ == "__main__":
    main()
