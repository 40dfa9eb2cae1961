"""`widemargin inspect`: describe a saved model."""

from widemargin.cli import options, terminal
from widemargin.text import table


def inspect(model_file: options.ModelFile, as_json: options.Json = False) -> None:
    """Describe a model: its parameters, its size and the input that it takes."""
    from widemargin.exchange.files import load_model
    from widemargin.text import listed
    from widemargin.workflow import summary

    model = load_model(model_file)
    layout = model.layout
    description = summary.of(model) | {
        "target": (layout.target and layout.target.name) or None,
        "columns": [column.name for column in layout.columns] or None,
        "index_base": layout.index_base,
        "preparation": model.preparation.notes_,
    }
    facts = {"Task": model.task, **summary.facts(description)} | {
        "Probabilities": "yes" if description["probability"] else None,
        "Target": description["target"],
        "Columns": listed(description["columns"] or [], 20) or None,
        "First index": layout.index_base,
        "Preparation": "; ".join(model.preparation.notes_) or None,
    }
    known = [(name, value) for name, value in facts.items() if value is not None]
    terminal.result(terminal.json_text(description) if as_json else table(known))
