"""A command's help: examples, the few options that most people need, and the rest by topic."""

import re
from typing import Any, NamedTuple

from typer.core import TyperCommand, TyperGroup

from widemargin.options.catalogue import TOPICS


class Guide(NamedTuple):
    examples: list[str]
    first: str = ""  # the names of the options that most people need


GUIDES = {
    "widemargin": Guide(
        [
            "compare sample:diabetes",
            "evaluate data.csv --report report.html",
            "train data.csv -o my.model",
            "predict my.model new.csv",
            "train --help",
        ]
    ),
    "train": Guide(
        [
            "train data.csv -o my.model",
            "train data.csv --target price --test later.csv -o my.model",
        ],
        "output target test ignore groups time_limit report",
    ),
    "evaluate": Guide(
        [
            "evaluate sample:breast_cancer",
            "evaluate data.csv --groups patient --report report.html",
        ],
        "target groups ignore metric test report",
    ),
    "explain": Guide(["explain my.model data.csv"], "groups report"),
    "predict": Guide(
        ["predict my.model new.csv", "predict my.model new.csv --keep id --probability -o out.csv"],
        "output keep probability interval",
    ),
    "compare": Guide(
        ["compare sample:diabetes", "compare data.csv --target price --tune-rivals"],
        "target groups ignore rivals tune_rivals report",
    ),
    "inspect": Guide(["inspect my.model"]),
    "compress": Guide(
        ["compress my.model data.csv --vectors 500 -o small.model"], "output vectors"
    ),
    "export": Guide(
        ["export my.model my.onnx --precision float32", "export my.model libsvm.model"]
    ),
    "svm-scale": Guide(["svm-scale -s train.range train.txt > train.scaled"]),
    "svm-train": Guide(["svm-train -c 8 -g 0.5 train.scaled libsvm.model"]),
    "svm-predict": Guide(["svm-predict test.scaled libsvm.model predictions.txt"]),
    "run": Guide(["run analysis.py --its-own-option"]),
}


class Program(TyperGroup):
    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        super().format_help_text(ctx, formatter)
        _write_examples(GUIDES["widemargin"], formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Typer would cut each sentence off at the end of its line."""
        rows = [(name, each.get_short_help_str(200)) for name, each in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


class GuidedCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Some releases of Typer put braces round an argument."""
        return [re.sub("[{}]", "", piece) for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        guide = GUIDES[str(self.name)]
        _write_examples(guide, formatter)
        parameters = {each.name: each for each in self.get_params(ctx)}
        arguments = [k for k, each in parameters.items() if each.param_type_name == "argument"]
        sections: dict[str, list[Any]] = {"Arguments": arguments}
        if guide.first:
            sections |= {"Most used": guide.first.split(), **TOPICS}
        sections["Other options" if guide.first else "Options"] = list(parameters)
        for title, names in sections.items():
            own = [parameters.pop(name) for name in names if name in parameters]
            if own:
                with formatter.section(title):
                    formatter.write_dl([_entry(each, ctx) for each in own])


def _entry(parameter: Any, ctx: Any) -> tuple[str, str]:
    """An argument goes by its name alone, without Python's name for its type."""
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper(), parameter.help
    return parameter.get_help_record(ctx)


def _write_examples(guide: Guide, formatter: Any) -> None:
    """Each stays on one line, so that it can be pasted."""
    with formatter.section("Examples" if len(guide.examples) > 1 else "Example"):
        for example in guide.examples:
            formatter.write(f"  widemargin {example}\n")
