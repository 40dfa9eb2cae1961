"""Every sample of every format goes from training to prediction, or is refused with its reason."""

import re

from widemargin import read

REASONS = "holds dates|only one class|has no labels|'Close' is the target"


def test_each_file_trains_and_predicts_or_says_why_not(run, shared):
    files = [p for p in sorted((shared / "data/formats").rglob("*")) if p.is_file()]
    trained = 0
    for path in (p for p in files if p.parent.name != "libsvm_models"):
        outcome = run("train -o m -C 1 --gamma scale", path)
        if outcome.status:
            assert re.search(REASONS, outcome.error)
        else:
            header = "multilabel" in path.name
            assert len(run("predict m", path).lines) == header + len(read(path)), path.name
            trained += 1
    assert trained >= 44
