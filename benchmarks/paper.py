"""The paper's tables in docs/measurements.md: `widemargin compare` on its two sets, seeds 0 to 9.

python benchmarks/paper.py FOLDER, where FOLDER holds Epilepsy/ and BasicMotions/.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from widemargin.methods.rivals.catalogue import RIVALS

THE_PAPERS = "logistic", "neural_net", "bayes_net", "knn", "bagging", "random_forest"
TITLES = {
    "svm": "Kernel SVM",
    **{rival.name: rival.title for rival in RIVALS["classifier"] if rival.name in THE_PAPERS},
    "series_svm": "Series SVM",
}
PUBLISHED = {
    "Epilepsy/EpilepsyDimension1": [89.85, 32.61, 60.87, 56.52, 68.84, 54.35, 73.19, None],
    "BasicMotions/BasicMotionsDimension6": [97.50, 60.00, 60.00, 85.00, 62.50, 67.50, 80.00, None],
}


def run(stem: Path, *options: str) -> tuple[dict[str, dict], float]:
    """Each classifier's result, and the seconds that the whole command took."""
    files = [f"{stem}_TRAIN.arff", "--test", f"{stem}_TEST.arff"]
    command = [sys.executable, "-m", "widemargin", "compare", *files, "--json", *options]
    start = time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return {row["name"]: row for row in json.loads(output)["results"]}, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, published in PUBLISHED.items():
        rivals = f"--rivals={','.join(THE_PAPERS)}"
        timed = (run(folder / name, f"--seed={seed}", rivals) for seed in range(10))
        runs, seconds = zip(*timed, strict=True)
        series = [
            run(folder / name, f"--seed={seed}", "--kernel=series", "--rivals=series_svm")[0]
            for seed in range(10)
        ]
        print(f"\n{name}: median {median(seconds):.1f} s, longest {max(seconds):.1f} s\n")
        print(
            "| % correct | Paper | Median | Lowest | Highest | Seeds significantly below the SVM |"
        )
        print("|---|--:|--:|--:|--:|--:|")
        for (key, title), paper in zip(TITLES.items(), published, strict=True):
            rows = [results[key] for results in (runs if paper else series)]
            scores = [100 * row["accuracy"] for row in rows]
            figures = [paper, median(scores), min(scores), max(scores)]
            cells = ["" if figure is None else f"{figure:.2f}" for figure in figures]
            below = sum(row["verdict"] == "worse" for row in rows) if key != "svm" else ""
            print(f"| {title} | {' | '.join(cells)} | {below} |")


if __name__ == "__main__":
    main()
