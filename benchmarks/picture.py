"""Draw the manual's picture: python benchmarks/picture.py FOLDER docs/images/overview.png

FOLDER holds Epilepsy/, as for paper.py.
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import make_moons

from widemargin import SVC, compare, plot, read


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    stem = arguments.folder / "Epilepsy/EpilepsyDimension1"
    train = read(f"{stem}_TRAIN.arff")
    result = compare(train, test=read(f"{stem}_TEST.arff", like=train.layout))
    X, y = make_moons(140, noise=0.22, random_state=1)

    figure = Figure((11.5, 7), layout="constrained")
    top, bottom = figure.subfigures(2, hspace=0.04)
    left, right = bottom.subfigures(1, 2, width_ratios=[4, 5], wspace=0.04)
    for part, title in [
        (top, "Seven classifiers on the Epilepsy recordings"),
        (left, "The search that tuned its SVM"),
        (right, "An SVM on two features"),
    ]:
        part.suptitle(title, x=0.01, ha="left", weight="bold")
    plot.comparison(result, top.add_subplot())
    plot.grid(result.svm.model, left.add_subplot())
    plot.boundary(SVC(C=5).fit(X, y), X, y, right.add_subplot())
    figure.savefig(arguments.picture, dpi=120)
    small = Image.open(arguments.picture).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    small.save(arguments.picture, optimize=True)


if __name__ == "__main__":
    main()
