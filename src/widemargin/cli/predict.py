"""`widemargin predict`."""

import sys
from typing import Any

import widemargin
from widemargin.cli import flags
from widemargin.options.catalogue import PredictOptions


@flags.with_flags(PredictOptions)
def predict(model: flags.ModelFile, files: flags.Files, **keywords: Any) -> None:
    """Print one prediction a line. Where DATA has labels, the scores go to stderr."""
    keywords["output"] = keywords["output"] or sys.stdout
    scores = widemargin.predict(model, flags.as_one(files), **keywords).scores
    if scores:
        facts = {name[0].upper() + name[1:]: value for name, value in scores.facts.items()}
        print(scores.to_text(facts), file=sys.stderr)
