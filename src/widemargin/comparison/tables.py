"""A comparison as text, JSON values, CSV and Markdown."""

import csv
import io
import re
import textwrap
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from widemargin.comparison.results import Comparison, Result

HEADINGS = ("Classifier", "Correct", "95% interval", "Balanced", "Fit (s)", "p", "Against SVM")
NUMERIC = range(1, 6)


def cells(result: "Result") -> tuple[str, ...]:
    """A result's row under HEADINGS."""
    low, high = result.interval
    p = result.p_value
    return (
        result.title,
        f"{result.accuracy:.2%}",
        f"{100 * low:.1f} - {100 * high:.1f}",
        f"{result.balanced_accuracy:.2%}",
        f"{result.fit_seconds:.2f}",
        "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
        {None: "", "no clear difference": "unclear"}.get(result.verdict, str(result.verdict)),
    )


def remarks(comparison: "Comparison") -> list[str]:
    """The paragraphs that go under the table."""
    skipped = [f"{row.title} was skipped: {row.reason}." for row in comparison.skipped]
    return [*skipped, comparison.conclusion, comparison.method]


def plain(comparison: "Comparison") -> str:
    rows = _aligned([HEADINGS, *map(cells, comparison.results)])
    table = "\n".join("  ".join(row).rstrip() for row in rows)
    return "\n\n".join([table, *(textwrap.fill(words, 80) for words in remarks(comparison))])


def as_markdown(comparison: "Comparison") -> str:
    heading, *body = _aligned([HEADINGS, *map(cells, comparison.results)])
    rule = [
        "-" * (len(cell) - 1) + (":" if i in NUMERIC else "-") for i, cell in enumerate(heading)
    ]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *body])
    # The reason for a skip can quote the user's data.
    escaped = [re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", words) for words in remarks(comparison)]
    return "\n\n".join([table, *escaped]) + "\n"


def as_dict(comparison: "Comparison") -> dict[str, Any]:
    return {
        "results": [
            {**_fields(result), "interval": list(result.interval), "params": result.params}
            for result in comparison.results
        ],
        "skipped": [{"name": row.name, "reason": row.reason} for row in comparison.skipped],
        "n_train": comparison.n_train,
        "n_test": len(comparison.truth),
        "folds": comparison.folds,
        "rivals_tuned": comparison.rivals_tuned,
        "seed": comparison.seed,
        "method": comparison.method,
        "conclusion": comparison.conclusion,
        "notes": comparison.notes,
    }


def as_csv(comparison: "Comparison") -> str:
    rows = [
        {**_fields(result), "interval_low": result.interval[0], "interval_high": result.interval[1]}
        for result in comparison.results
    ]
    names = "name accuracy interval_low interval_high balanced_accuracy p_value verdict"
    names += " fit_seconds predict_seconds settings"
    out = io.StringIO()
    writer = csv.DictWriter(out, names.split(), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    writer.writerows(
        {"name": row.name, "verdict": "skipped", "settings": f"skipped: {row.reason}"}
        for row in comparison.skipped
    )
    return out.getvalue()


def _fields(result: "Result") -> dict[str, Any]:
    names = "name accuracy balanced_accuracy p_value verdict fit_seconds predict_seconds settings"
    return {name: getattr(result, name) for name in names.split()}


def _aligned(rows: list[tuple[str, ...]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        [(str.rjust if i in NUMERIC else str.ljust)(cell, widths[i]) for i, cell in enumerate(row)]
        for row in rows
    ]
