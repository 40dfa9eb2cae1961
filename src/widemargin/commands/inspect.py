"""`inspect`: a saved model's parameters, its size and the input that it takes."""

from typing import Any

from widemargin.exchange.files import load_model
from widemargin.io.atomic import StrPath
from widemargin.results.summary import facts_of, summarise
from widemargin.text import listed


def inspect(path: StrPath) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model in JSON's terms, and in words by heading."""
    model = load_model(path)
    layout = model.layout
    summary = summarise(model) | {
        "target": (layout.target and layout.target.name) or None,
        "columns": [column.name for column in layout.columns] or None,
        "index_base": layout.index_base,
        "preparation": model.preparation.notes_,
    }
    facts = {"Task": summary["task"], **facts_of(summary)} | {
        "Probabilities": "yes" if summary["probability"] else None,
        "Target": summary["target"],
        "Columns": listed(summary["columns"] or [], 20) or None,
        "First index": layout.index_base,
        "Preparation": "; ".join(model.preparation.notes_) or None,
    }
    return summary, {name: value for name, value in facts.items() if value is not None}
