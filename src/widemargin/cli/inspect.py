"""`widemargin inspect`: describe a saved model."""

from widemargin.cli import options, terminal


def inspect(model_file: options.ModelFile, as_json: options.Json = False) -> None:
    """Describe a model: its parameters, its size and the input that it takes."""
    from widemargin.cli.summary import facts, summary
    from widemargin.exchange.files import load_model
    from widemargin.preparation.notes import listed

    model = load_model(model_file)
    layout = model.layout
    description = summary(model) | {
        "target": layout.target.name if layout.target else None,
        "columns": [column.name for column in layout.columns] or None,
        "index_base": layout.index_base,
        "preparation": model.preparation.notes_,
    }
    if as_json:
        print(terminal.json_text(description))
        return
    lines = {"Task": model.task, **facts(description)}
    if description["probability"]:
        lines["Probabilities"] = "yes"
    if layout.target:
        lines["Target"] = layout.target.name
    if layout.columns:
        lines["Columns"] = listed([column.name for column in layout.columns], 20)
    if layout.index_base is not None:
        lines["First index"] = str(layout.index_base)
    if notes := model.preparation.notes_:
        lines["Preparation"] = "; ".join(notes)
    print(terminal.facts_text(lines))
