"""The stages of `widemargin train`: read, prepare, fit, score, write.

Whatever can go wrong with the files is tried before the fit, and no file is replaced until all
else has succeeded.
"""

import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from widemargin.cli import terminal
from widemargin.cli.fitting import Problem, fit
from widemargin.cli.inputs import Inputs, about, groups_of, preparation_for, read_inputs
from widemargin.cli.outputs import check_outputs
from widemargin.cli.scores import Scores, scores_for
from widemargin.cli.settings import Settings
from widemargin.cli.summary import facts, summary
from widemargin.exchange import save
from widemargin.io import Dataset, Layout
from widemargin.io.atomic import replacing
from widemargin.preparation import Model, Preparation
from widemargin.preparation.notes import Tally
from widemargin.preparation.target import spellings


@dataclass(frozen=True)
class Files:
    """What to read, how to read it, and what to write."""

    data: str
    test: str | None
    target: str | None
    format: str | None
    date_order: str | None
    model: Path | None
    report: Path | None


def run(files: Files, settings: Settings, as_json: bool) -> None:
    check_outputs([files.model, files.report], inputs=[files.data, files.test])
    inputs = read_inputs(
        files.data,
        files.test,
        target=files.target,
        format=files.format,
        task=settings.task,
        date_order=files.date_order,
        ignore=settings.ignore,
    )
    with about(files.data):
        preparation, problem, notes = _prepare(inputs, settings)
    terminal.note(*notes)
    with about(files.test):
        X_test = preparation.transform(inputs.test.X) if inputs.test else None

    later_notes: list[str] = []
    with terminal.progress():
        start = time.perf_counter()
        estimator = fit(problem, settings, later_notes)
        seconds = time.perf_counter() - start
        spelled = (
            spellings(problem.y, inputs.train.labels) if inputs.task == "classification" else {}
        )
        model = Model(estimator, preparation, _layout(inputs.train, preparation), spelled)
        scores = _test(model, inputs.test, later_notes) if inputs.test else None
    terminal.note(*later_notes)

    notes = [*inputs.notes, *notes, *later_notes]
    result = summary(model) | {
        "n_samples": len(inputs.train),
        "fit_seconds": seconds,
        "notes": notes,
    }
    lines = facts(result) | {"Time to fit": f"{seconds:.2f} s"}
    result["test_score"] = scores.score if scores else None
    if scores:
        result["test"] = {"n_samples": scores.rows, **scores.details()}
        lines |= {f"Test {name}": value for name, value in scores.facts().items()}

    with ExitStack() as drafts:
        if files.model:
            save(model, drafts.enter_context(replacing(files.model)))
        if files.report:
            page = _page(model, inputs, problem, X_test, lines, notes)
            drafts.enter_context(replacing(files.report)).write(page.encode(errors="replace"))
        saved = {"Model file": files.model, "Report": files.report}
        lines |= {name: str(path) for name, path in saved.items() if path}
        parts = [terminal.facts_text(lines), scores.table() if scores else ""]
        terminal.result(terminal.json_text(result) if as_json else "\n\n".join(filter(None, parts)))


def _prepare(inputs: Inputs, settings: Settings) -> tuple[Preparation, Problem, list[str]]:
    data, tally = inputs.train, Tally()
    kernels = settings.kernels(for_series=data.is_series)
    groups, group_columns = groups_of(data, settings.groups)
    preparation = preparation_for(
        data,
        settings.scaling,
        series=kernels == ["series"],
        channel=settings.channel,
        ignore=[*settings.ignore, *group_columns],
    ).fit(data.X)
    X = preparation.transform(data.X, tally)
    y = None if inputs.task == "one-class" else data.y
    notes = [*preparation.notes_, *tally.notes()]
    if data.weights is not None:
        notes.append("the rows have the weights that the file gives them")
    return preparation, Problem(inputs.task, kernels, X, y, data.weights, groups), notes


def _layout(data: Dataset, preparation: Preparation) -> Layout:
    """Later files need not have the columns that were dropped, if they name the others."""
    layout, table = data.layout, preparation.table
    if not (table and layout.header and layout.columns) or data.is_series:
        return layout
    used = set(table.used_columns)
    return replace(layout, columns=tuple(c for c in layout.columns if c.name in used))


def _test(model: Model, test: Dataset, notes: list[str]) -> Scores:
    scores, tally = scores_for(model), Tally()
    scores.add(test, model.predict(test.X, tally))
    notes += [f"in the test data: {note}" for note in tally.notes()]
    return scores


def _page(
    model: Model,
    inputs: Inputs,
    problem: Problem,
    X_test: Any,
    lines: dict[str, str],
    notes: list[str],
) -> str:
    from widemargin.report.pages import Rows, training_page

    table, test = model.preparation.table, inputs.test
    return training_page(
        model.estimator,
        train=Rows(inputs.train, problem.X, problem.y, problem.weights),
        test=Rows(test, X_test, None if problem.y is None else test.y) if test else None,
        facts=lines,
        notes=notes,
        feature_names=table.feature_names if table else None,
    )
