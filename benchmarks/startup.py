"""Time LIBSVM's commands on a small file, against merely importing NumPy. Fails past 3 times.

python benchmarks/startup.py [--data FILE] [--repeats 15]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import dump_svmlight_file, make_classification

GOAL = 3.0


def seconds(arguments: list[str], environment: dict[str, str]) -> float:
    """Of processor time, which other work on the machine disturbs least."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="by default, generated rows in the shape of heart_scale")
    parser.add_argument("--repeats", type=int, default=15)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, model, out = (str(Path(folder, name)) for name in ("data", "model", "out"))
        dump_svmlight_file(*make_classification(270, 13, random_state=0), data, zero_based=False)
        data, ours = given.data or data, ["-m", "widemargin"]
        cases = {
            "import numpy": ["-c", "import numpy"],
            "svm-scale": [*ours, "svm-scale", data],
            "svm-train": [*ours, "svm-train", data, model],
            "svm-train -v 5": [*ours, "svm-train", "-v", "5", data],
            "svm-predict": [*ours, "svm-predict", data, model, out],
        }
        # An installed package has its bytecode. Idle BLAS threads would pad both sides of a ratio.
        environment = os.environ | {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": folder,
            "OPENBLAS_NUM_THREADS": "1",
        }
        rounds = [
            [seconds(arguments, environment) for arguments in cases.values()]
            for _ in range(1 + given.repeats)
        ]
    times = np.median(rounds[1:], axis=0)
    print("| Command | Processor, ms | Against NumPy's import |\n|---|--:|--:|")
    for name, time in zip(cases, times, strict=True):
        print(f"| `{name}` | {1000 * time:.0f} | {time / times[0]:.1f} |")
    if times.max() > GOAL * times[0]:
        sys.exit(f"a command takes over {GOAL:g} times as long as importing NumPy")


if __name__ == "__main__":
    main()
