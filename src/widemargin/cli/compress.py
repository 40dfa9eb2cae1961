"""`widemargin compress`."""

from pathlib import Path
from typing import Annotated, Any

import widemargin
from widemargin.cli import flags, terminal
from widemargin.options.catalogue import CompressOptions
from widemargin.text import table


@flags.with_flags(CompressOptions)
def compress(
    model: flags.ModelFile,
    data: flags.Data,
    output: Annotated[Path | None, flags.flag("-o --output MODEL", "Save the new model.")] = None,
    json: flags.Json = False,
    **keywords: Any,
) -> None:
    """Refit a model on fewer vectors, and report what was lost. DATA needs no labels."""
    from widemargin.exchange.overwriting import check_model_path
    from widemargin.io.atomic import check_outputs

    check_outputs([output], inputs=[model, data, keywords["labels"]])
    if output:
        check_model_path(output)
    with terminal.progress():
        small = widemargin.compress(model, data, **keywords)
    lost = small.compression
    facts = lost.facts() if lost else {"Vectors": "unchanged"}
    if output:
        widemargin.save(small, output)
        facts["Model file"] = str(output)
    described = lost.to_dict() if lost else {}
    terminal.result(terminal.json_text(described) if json else table(facts.items()))
