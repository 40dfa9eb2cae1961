"""Time and peak memory on large data, each set beside a tenth of it.

    python benchmarks/large.py [fashion] [skin] [million] [--skin FILE] [--peers intel32,sklearn]

fashion needs Debian's dataset-fashion-mnist, and skin the UCI Skin Segmentation data as CSV.
"""

import argparse
import resource
import sys
from pathlib import Path

import numpy as np
from contenders import apart, as_preferred, build, seconds
from sklearn.preprocessing import scale
from speed_cases import clusters, fashion_images

import widemargin

DEFAULTS = {"cache_size": 200}
PARAMS = {"fashion": {"C": 10, "gamma": 0.01}, "skin": DEFAULTS, "million": DEFAULTS}


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def measure(name: str, part: int, contender: str, skin: Path | None) -> str:
    if name == "fashion":
        X, y = fashion_images(rows=60_000 // part)
    elif name == "million":
        X, y = clusters(1_000_000 // part, 20, 10)
    else:
        data = widemargin.read(skin)
        rows = np.random.default_rng(0).permutation(len(data))[: len(data) // part]
        X, y = scale(data.X[rows]), data.y[rows]
    X, model = as_preferred(contender, X), build(contender, "SVC", PARAMS[name])
    time = seconds(lambda: model.fit(X, y), most=1)
    support = len(model.support_) if hasattr(model, "support_") else model.model.get_nr_sv()
    cells = (
        name,
        f"{len(y):,}",
        contender,
        f"{time:.2f}",
        f"{peak_megabytes():,.0f}",
        f"{support:,}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(PARAMS))
    parser.add_argument("--skin", type=Path)
    parser.add_argument("--peers", default="", help="to fit the whole of Fashion-MNIST too")
    args = parser.parse_args()
    sets = args.sets or [name for name in PARAMS if name != "skin" or args.skin]
    if not set(sets) <= set(PARAMS) or ("skin" in sets and not args.skin):
        parser.error("the sets are fashion, million and skin, which needs --skin")

    print("| Data | Rows | Library | Seconds | Peak MB | Support vectors |\n|" + "---|" * 6)
    for name in sets:
        peers = filter(None, args.peers.split(",")) if name == "fashion" else []
        for part, contender in [(10, "widemargin"), (1, "widemargin"), *((1, p) for p in peers)]:
            print(apart(measure, name, part, contender, args.skin), flush=True)


if __name__ == "__main__":
    main()
