"""`widemargin inspect`."""

from widemargin.cli import flags, terminal
from widemargin.text import table


def inspect(model_file: flags.ModelFile, as_json: flags.Json = False) -> None:
    """Describe a model: its parameters, its size and the input that it takes."""
    from widemargin.commands.inspect import inspect

    summary, facts = inspect(model_file)
    terminal.result(terminal.json_text(summary) if as_json else table(facts.items()))
