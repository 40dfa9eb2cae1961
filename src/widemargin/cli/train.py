"""`widemargin train`: its options. cli/training.py does the work."""

from pathlib import Path
from typing import Annotated, Any

import typer

from widemargin.cli import options


def _option(flag: str, metavar: str, help: str, **limits: Any) -> Any:
    return typer.Option(*flag.split(), metavar=metavar, help=help, **limits)


def train(
    data: options.Data,
    test: options.Test = None,
    output: Annotated[Path | None, _option("-o --output", "MODEL", "Save the model.")] = None,
    target: options.Target = None,
    format: options.Format = None,
    date_order: options.DateOrder = None,
    task: Annotated[
        str | None,
        _option("--task", "TASK", "classification, regression or one-class. Inferred by default."),
    ] = None,
    ignore: options.Ignore = None,
    channel: options.Channel = None,
    scaling: Annotated[
        str, _option("--scaling", "KIND", "auto, standard, maxabs, tfidf or none.")
    ] = "auto",
    no_scale: Annotated[bool, typer.Option("--no-scale", help="Same as --scaling none.")] = False,
    kernel: Annotated[
        str | None,
        _option(
            "--kernel",
            "K",
            "rbf, linear, poly, sigmoid, laplacian, exponential or series; or several, as in "
            "rbf,linear, to search. By default series for series formats, else rbf.",
        ),
    ] = None,
    C: Annotated[
        float | None,
        _option("-C", "X", "The cost of errors; inf is a hard margin. Tuned by default."),
    ] = None,
    gamma: Annotated[
        str | None, _option("--gamma", "X", "A number, scale or auto. Tuned by default.")
    ] = None,
    epsilon: Annotated[
        float | None,
        _option("--epsilon", "X", "The errors that regression ignores. Tuned by default."),
    ] = None,
    nu: Annotated[
        float | None,
        _option("--nu", "X", "Use nu-SVC or nu-SVR. For one-class, the share of outliers (0.1)."),
    ] = None,
    degree: Annotated[
        int | None, _option("--degree", "N", "Of the poly kernel (3).", min=0)
    ] = None,
    coef0: Annotated[float | None, _option("--coef0", "X", "Of poly and sigmoid (0).")] = None,
    loss: Annotated[
        str | None, _option("--loss", "LOSS", "hinge (default) or squared_hinge.")
    ] = None,
    multi_class: Annotated[
        str | None, _option("--multi-class", "HOW", "ovo (default) or ovr.")
    ] = None,
    probability: Annotated[
        bool, typer.Option("--probability", help="Fit class probabilities too.")
    ] = False,
    class_weight: Annotated[
        list[str] | None,
        _option("--class-weight", "WEIGHT", "balanced, or LABEL=X, which may be repeated."),
    ] = None,
    metric: Annotated[
        str | None,
        _option(
            "--metric", "NAME", "What tuning maximises: a scikit-learn scorer, such as f1_macro."
        ),
    ] = None,
    folds: Annotated[int | None, _option("--folds", "N", "Folds for tuning.", min=2)] = None,
    groups: Annotated[
        str | None,
        _option(
            "--groups", "COLUMN", "Keep rows that share this column's value (or qid) in one fold."
        ),
    ] = None,
    seed: options.Seed = 0,
    tol: Annotated[float | None, _option("--tol", "X", "The KKT tolerance (0.001).")] = None,
    cache_size: Annotated[
        float | None, _option("--cache-size", "MB", "Memory for kernel values.")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: Annotated[
        str | None, _option("--scheduler", "ADDRESS", "Fit on this Dask cluster.")
    ] = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Train a model on a file, tuning whatever is not fixed."""
    from widemargin.cli import training
    from widemargin.cli.settings import Settings

    if no_scale and scaling not in ("auto", "none"):
        raise ValueError(f"--no-scale contradicts --scaling {scaling}")
    settings = Settings(
        task=task, kernel=kernel, C=C, gamma=gamma, epsilon=epsilon, nu=nu, degree=degree,
        coef0=coef0, loss=loss, multi_class=multi_class, probability=probability or None,
        class_weight=class_weight, metric=metric, folds=folds, groups=groups, seed=seed, tol=tol,
        cache_size=cache_size, jobs=jobs, scheduler=scheduler,
        scaling="none" if no_scale else scaling, channel=channel, ignore=ignore or [],
    )  # fmt: skip
    files = training.Files(data, test, target, format, date_order, output, report)
    training.run(files, settings, as_json)
