"""`widemargin train`. No file is replaced until all else has succeeded."""

from contextlib import ExitStack
from typing import Annotated, Any

import widemargin
from widemargin.cli import options, terminal
from widemargin.cli.options import File, Number, Text, flag

_KERNEL = (
    f"auto learns the kernel, and is the most accurate. Or {options.KERNELS} or series; or "
    "several, as in rbf,linear, to search. By default series for series formats, else rbf."
)


def train(
    data: options.Data,
    test: options.Test = None,
    output: Annotated[File, flag("-o --output MODEL", "Save the model.")] = None,
    target: options.Target = None,
    format: options.Format = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    transpose: options.Transpose = False,
    labels: options.Labels = None,
    window: options.Window = None,
    step: options.Step = None,
    time: options.Time = None,
    task: Annotated[
        Text, flag("--task TASK", "classification, regression or one-class. Inferred by default.")
    ] = None,
    ignore: options.Ignore = None,
    channel: options.Channel = None,
    preprocess: options.Preprocess = None,
    range: options.Range = None,
    scaling: Annotated[
        str, flag("--scaling KIND", "auto, standard, maxabs, tfidf or none.")
    ] = "auto",
    no_scale: Annotated[bool, flag("--no-scale", "Same as --scaling none.")] = False,
    kernel: Annotated[Text, flag("--kernel K", _KERNEL)] = None,
    C: Annotated[
        Number, flag("-C X", "The cost of errors; inf is a hard margin. Tuned by default.")
    ] = None,
    gamma: Annotated[Text, flag("--gamma X", "A number, scale or auto. Tuned by default.")] = None,
    epsilon: Annotated[
        Number, flag("--epsilon X", "The errors that regression ignores. Tuned by default.")
    ] = None,
    nu: Annotated[
        Number, flag("--nu X", "Use nu-SVC or nu-SVR. For one-class, the share of outliers (0.1).")
    ] = None,
    degree: Annotated[int | None, flag("--degree N", "Of the poly kernel (3).", min=0)] = None,
    coef0: Annotated[Number, flag("--coef0 X", "Of poly and sigmoid (0).")] = None,
    loss: Annotated[Text, flag("--loss LOSS", "hinge (default) or squared_hinge.")] = None,
    multi_class: Annotated[Text, flag("--multi-class HOW", "ovo (default) or ovr.")] = None,
    probability: Annotated[bool, flag("--probability", "Fit class probabilities too.")] = False,
    class_weight: Annotated[
        list[str] | None, flag("--class-weight WEIGHT", "balanced, or LABEL=X. May be repeated.")
    ] = None,
    metric: Annotated[
        Text, flag("--metric NAME", "The scikit-learn scorer to tune for, such as f1_macro.")
    ] = None,
    folds: Annotated[int | None, flag("--folds N", "Folds for tuning.", min=2)] = None,
    groups: options.Groups = None,
    select: options.Select = None,
    positive: options.Positive = None,
    threshold: options.Threshold = None,
    seed: options.Seed = 0,
    tol: Annotated[Number, flag("--tol X", "The KKT tolerance (0.001).")] = None,
    cache_size: Annotated[Number, flag("--cache-size MB", "Memory for kernel values.")] = None,
    jobs: options.Jobs = None,
    scheduler: Annotated[Text, flag("--scheduler ADDRESS", "Fit on this Dask cluster.")] = None,
    device: options.Device = None,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Train a model on a file, tuning whatever is not fixed."""
    keywords = train_keywords(options.keywords(locals(), "data", "output", "report", "json"))

    from widemargin.io.atomic import check_outputs, replacing

    check_outputs([output, report], inputs=[data, test, labels])
    with terminal.progress():
        model = widemargin.train(data, **keywords)
        page = b""
        if report:
            from widemargin.report.pages import training_page

            page = training_page(model)
    with ExitStack() as drafts:
        if output:
            widemargin.save(model, drafts.enter_context(replacing(output)))
        if report:
            drafts.enter_context(replacing(report)).write(page)
        saved = {k: str(path) for k, path in [("Model file", output), ("Report", report)] if path}
        result = model.training
        terminal.result(terminal.json_text(result.to_dict()) if json else result.to_text(saved))


def train_keywords(typed: dict[str, Any]) -> dict[str, Any]:
    """The options of the model and its data, as the function takes them."""
    keywords = options.keywords(typed, "no_scale")
    keywords |= {"gamma": _number(typed["gamma"]), "class_weight": _weights(typed["class_weight"])}
    if typed["no_scale"]:
        if typed["scaling"] not in ("auto", "none"):
            raise ValueError(f"--no-scale contradicts --scaling {typed['scaling']}")
        keywords["scaling"] = "none"
    return keywords


def _number(typed: str | None) -> Any:
    """What is no number stays as it is, for `train` to take or refuse."""
    try:
        return typed and float(typed)
    except ValueError:
        return typed


def _weights(typed: list[str] | None) -> Any:
    if not typed or typed == ["balanced"]:
        return "balanced" if typed else None
    weights = {}
    for words in typed:
        commas_part_pairs = all("=" in part for part in words.split(","))
        for pair in words.split(",") if commas_part_pairs else [words]:
            label, _, weight = pair.rpartition("=")
            if not label:
                raise ValueError(f"--class-weight must be balanced or LABEL=X, not {pair!r}")
            weights[label] = _number(weight)
    return weights
