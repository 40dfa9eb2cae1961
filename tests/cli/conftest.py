import json
import shutil
import subprocess
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from widemargin.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def lines(self):
        assert self.status == 0, self.err
        return self.out.splitlines()

    @property
    def error(self):
        """The one line that a failed command ends with."""
        *earlier, last = self.err.splitlines()
        assert self.status != 0
        assert last.startswith("error: ")
        assert all(line.startswith(("note: ", "warning: ", "progress: ")) for line in earlier)
        return last


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder. Strings are split at spaces."""
    monkeypatch.chdir(tmp_path)

    def command(*parts):
        words = [w for part in parts for w in (part.split() if type(part) is str else [str(part)])]
        return Outcome(main(words), *capsys.readouterr())

    return command


@pytest.fixture
def libsvm():
    if not shutil.which("svm-predict"):
        pytest.skip("LIBSVM's programs are not installed")
    return lambda line: (
        subprocess.run(line.split(), check=True, capture_output=True, text=True, timeout=60).stdout
    )


@pytest.fixture
def people(tmp_path):
    """A table with each kind of column, as train.csv and test.csv. Height decides the label."""
    random = np.random.default_rng(0)
    tall = np.arange(90) % 2
    table = pd.DataFrame(
        {
            "id": np.arange(90),
            "height": (160 + 25 * tall + random.normal(0, 2, 90)).round(1),
            "weight": random.normal(70, 9, 90).round(1),
            "town": random.choice(["Ely", "Rye", "Wells"], 90),
            "born": pd.Timestamp("1990-01-01") + pd.to_timedelta(random.integers(0, 5, 90), "D"),
            "size": np.where(tall, "tall", "short"),
        }
    )
    table.loc[3, "weight"] = np.nan
    table[:60].to_csv(tmp_path / "train.csv", index=False)
    table[60:].to_csv(tmp_path / "test.csv", index=False)
    return table[60:]
