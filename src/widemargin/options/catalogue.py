"""The options, in groups, and the groups that each command takes.

`task`, `kernel` and `rivals` name entries of `targets` and `methods`, which check them.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict

from widemargin import _core, rules
from widemargin.options import checks
from widemargin.options.checks import among
from widemargin.options.declaration import Option
from widemargin.rules import at_least

FORMATS = ("csv", "tsv", "ucr", "arff", "libsvm", "ts", "xlsx", "parquet", "fasta", "sdf")
DATE_ORDERS = ("dmy", "mdy", "ymd")
# From the core, as the engine's list would bring NumPy with it.
_KERNELS = ", ".join(
    name for name in _core.KernelKind.__members__ if name not in ("precomputed", "matern")
)


def _switch(help: str, default: bool | None = False, flags: str | None = None) -> Option:
    return Option("", help, checks.yes_or_no, default, bool, flags=flags)


def _count(help: str, least: int) -> Option:
    return Option("N", help, at_least(least), typed=int)


def _columns(help: str) -> Option:
    return Option("COLUMN", help, checks.columns, default=(), typed=list[str])


def _parameter(name: str, help: str, metavar: str = "X") -> Option:
    return Option(metavar, help, rules.NUMERIC[name], typed=float)


class Reading(TypedDict, total=False):
    """How a file is read."""

    target: Annotated[
        str | int | Sequence[str | int] | None,
        Option(
            "NAME|POSITION",
            "The labels' column, by name, or by position from 1 (from the end if negative). By "
            "default it is the last, or where the format or the training data has it. Several are "
            "learnt together.",
            checks.targets,
            typed=list[str],
        ),
    ]
    format: Annotated[
        str | None, Option("F", f"{', '.join(FORMATS)}. Inferred by default.", among(*FORMATS))
    ]
    date_order: Annotated[
        str | None,
        Option("ORDER", "dmy, mdy or ymd, for dates like 01/02/24.", among(*DATE_ORDERS)),
    ]
    encoding: Annotated[
        str | None,
        Option("E", "Such as cp1250. By default Unicode or Windows-1252.", checks.encoding),
    ]
    header: Annotated[
        bool | str | None,
        Option("yes|no", "Whether a table starts with a row of names.", checks.yes_or_no),
    ]
    sheet: Annotated[
        str | None,
        Option("NAME", "A workbook's sheet. By default, the one with the table.", checks.as_string),
    ]
    missing: Annotated[
        Any,
        Option(
            "CODE",
            "A number or word that stands for a missing value. Usual ones, like -999, are found.",
            checks.columns,
            default=(),
            typed=list[str],
        ),
    ]
    categorical: Annotated[
        str | Sequence[str],
        _columns("This column holds categories, whatever they look like."),
    ]
    transpose: Annotated[
        bool | None, _switch("Each column is a sample, as in a gene matrix.", default=None)
    ]
    labels: Annotated[
        Any, Option("SHEET", "A table of labels and groups, joined to the samples by name.")
    ]
    window: Annotated[int | None, _count("Cut a log into series of so many rows.", 2)]
    step: Annotated[int | None, _count("Rows from a window to the next. By default, its size.", 1)]
    time: Annotated[
        str | None,
        Option(
            "COLUMN",
            "The rows' times: each fold is later than the rows that it learns from. In a log, no "
            "window spans a gap in them.",
            checks.column,
        ),
    ]


class ReadOptions(Reading, total=False):
    like: Annotated[
        Any,
        Option(
            None,
            "The `layout` of the training data. Its columns are then found by name and typed as "
            "they were there, its index base applies, and the labels may be absent.",
        ),
    ]
    strings: Annotated[
        str | Sequence[str], _columns("Features to keep as text, whatever they look like.")
    ]
    trust: Annotated[
        str | Sequence[str], _columns("Columns whose extreme values are no codes for missing.")
    ]
    force: Annotated[bool, _switch("With like, take a unit or a pace that cannot be converted.")]
    groups: Annotated[
        str | None,
        Option(None, "With labels or window, the column that says which subject each row is from."),
    ]


class Grouping(TypedDict, total=False):
    """Which rows belong together."""

    groups: Annotated[
        Any,
        Option(
            "COLUMN",
            "Rows that share this column's value (or qid) stay in one fold, and it is no feature. "
            "scaffold groups molecules by their rings. "
            "In Python, it may be a value for each row. By default the data decides.",
        ),
    ]
    independent: Annotated[bool, _switch("The rows are independent: use plain shuffled folds.")]


class Learning(Grouping, total=False):
    """What is learnt from which columns, and how it is judged."""

    test: Annotated[
        Any, Option("DATA", "Score on this data, which affects no choice. In Python, also (X, y).")
    ]
    task: Annotated[
        str | None,
        Option(
            "TASK", "classification, regression, multi-label or one-class. Inferred by default."
        ),
    ]
    ignore: Annotated[str | Sequence[str], _columns("Leave a column out.")]
    trust: Annotated[
        str | Sequence[str], _columns("Use this column as a feature, whatever it looks like.")
    ]
    channel: Annotated[int | None, _count("Use one channel of a series, counted from 1.", 1)]
    preprocess: Annotated[
        str | Sequence[str] | None,
        Option(
            "STEP,...",
            "Correct spectra by snv, msc or savgol:WIDTH:ORDER:DERIVATIVE.",
            checks.corrections,
        ),
    ]
    range: Annotated[
        str | Sequence[float] | None,
        Option("FROM:TO", "Keep only these wavelengths, as in 500:3100.", checks.span),
    ]
    encoder: Annotated[
        Any,
        Option(
            "MODEL",
            "Add a pretrained sentence encoder to free text: a folder, or a model to download, "
            "such as sentence-transformers/all-MiniLM-L6-v2.",
            checks.path,
        ),
    ]
    metric: Annotated[
        str | None,
        Option(
            "NAME",
            "The scikit-learn scorer to tune for and to report, such as f1_macro. By default "
            "accuracy or R².",
            checks.metric,
        ),
    ]
    positive: Annotated[
        Any,
        Option(
            "LABEL",
            "Which of two classes is the one to find. By default, as its name or rarity suggests.",
            checks.as_string,
        ),
    ]
    time_limit: Annotated[
        float | None,
        Option(
            "SECONDS",
            "Take the best model that can be had in about so long; with outer folds, in each.",
            rules.POSITIVE,
            typed=float,
        ),
    ]


class Parameters(TypedDict, total=False):
    """These are the estimators' parameters of the same names."""

    C: Annotated[
        float | None, _parameter("C", "The cost of errors; inf is a hard margin. Tuned by default.")
    ]
    gamma: Annotated[
        float | str | None,
        Option(
            "X",
            "A number, scale or auto. Tuned by default.",
            checks.gamma,
            parse=checks.typed_number,
        ),
    ]
    epsilon: Annotated[
        float | None, _parameter("epsilon", "The errors that regression ignores. Tuned by default.")
    ]
    nu: Annotated[
        float | None,
        _parameter("nu", "Use nu-SVC or nu-SVR. For one-class, the share of outliers (0.1)."),
    ]
    degree: Annotated[
        int | None, Option("N", "Of the poly kernel (3).", rules.NUMERIC["degree"], typed=int)
    ]
    coef0: Annotated[float | None, _parameter("coef0", "Of the poly and sigmoid kernels (0).")]
    loss: Annotated[
        str | None, Option("LOSS", "hinge (default) or squared_hinge.", among(*rules.LOSSES))
    ]
    multi_class: Annotated[
        str | None, Option("HOW", "ovo (default) or ovr.", among(*rules.MULTI_CLASS))
    ]
    probability: Annotated[
        bool, _switch("Fit class probabilities too. The learnt kernel always has them.")
    ]
    class_weight: Annotated[
        str | Mapping[Any, float] | None,
        Option(
            "WEIGHT",
            "balanced, or weights by label: LABEL=X, or in Python a dict.",
            checks.class_weight,
            typed=list[str],
            parse=checks.typed_weights,
        ),
    ]
    tol: Annotated[float | None, _parameter("tol", "The KKT tolerance (0.001).")]
    cache_size: Annotated[
        float | None, _parameter("cache_size", "Megabytes for kernel values.", metavar="MB")
    ]


class Modelling(TypedDict, total=False):
    """Which model is made."""

    sample_weight: Annotated[Any, Option(None, "A weight for each row.")]
    scaling: Annotated[
        str,
        Option(
            "KIND",
            "auto, standard, maxabs, tfidf or none.",
            among("auto", "standard", "maxabs", "tfidf", "none"),
            default="auto",
        ),
    ]
    kernel: Annotated[
        str | Sequence[str] | None,
        Option(
            "K",
            f"auto, which learns the kernel; {_KERNELS} or series; or several, as in rbf,linear, "
            "to search. By default auto, but series for series formats, and rbf with an option of "
            "a plain SVM, such as C.",
        ),
    ]
    select: Annotated[
        int | None, _count("Keep so many of the most telling columns, chosen in each fold.", 1)
    ]
    threshold: Annotated[
        float | str | None,
        Option(
            "RULE",
            "Predict the positive class from this probability, or so as to reach sensitivity=X or "
            "specificity=X on held-out rows.",
            checks.threshold,
        ),
    ]


class Seeding(TypedDict, total=False):
    seed: Annotated[int, Option("N", "Seeds all randomness.", rules.SEED, default=0, typed=int)]


class Processors(TypedDict, total=False):
    """Where the work is done."""

    jobs: Annotated[
        int | None, Option("N", "Threads to use. Every core by default.", rules.THREADS, typed=int)
    ]
    scheduler: Annotated[str | None, Option("ADDRESS", "Fit on this Dask cluster.")]


class Device(TypedDict, total=False):
    device: Annotated[
        str | None, Option("NAME", "A GPU to work on, as PyTorch names it: cuda.", checks.device)
    ]


class OuterFolds(TypedDict, total=False):
    folds: Annotated[
        int | str | None,
        Option(
            "N|loo",
            "The outer folds: by default 10, or 5 over 1,000 rows. loo leaves out one group or "
            "row at a time.",
            checks.outer_folds,
        ),
    ]


class TrainOptions(
    Reading, Learning, Modelling, Parameters, Seeding, Processors, Device, total=False
):
    folds: Annotated[int | None, _count("The folds of a plain SVM's search. It implies rbf.", 2)]


class EvaluateOptions(
    Reading, Learning, Modelling, Parameters, Seeding, Processors, Device, OuterFolds, total=False
):
    permutations: Annotated[
        int | None, _count("Do it all so many times more with shuffled labels, for a p-value.", 0)
    ]
    predictions: Annotated[
        Any,
        Option(
            "FILE", "Write each row's held-out prediction to this CSV or TSV file.", checks.path
        ),
    ]


class CompareOptions(Reading, Learning, Seeding, Processors, OuterFolds, total=False):
    kernel: Annotated[
        str | None,
        Option(
            "K",
            f"The SVM's: auto, which learns it and is the default for tables, or {_KERNELS}. "
            "series sets the series SVM beside rbf, as is the default for series formats.",
        ),
    ]
    rivals: Annotated[
        str | Sequence[str] | None,
        Option(
            "NAME,...",
            "Run only these: neural_net, knn, bagging, random_forest, boosting, pls, series_svm; "
            "logistic and bayes_net for classes, ridge for a quantity. auto_svm sets the learnt "
            "kernel beside a plain SVM.",
            checks.words,
        ),
    ]
    tune_rivals: Annotated[bool, _switch("Tune the rivals too, on inner folds. Slow.")]
    random_state: Annotated[int, Option(None, "Another name for seed.", rules.SEED, 0, int)]
    n_jobs: Annotated[int | None, Option(None, "Another name for jobs.", rules.THREADS, typed=int)]


class PredictOptions(Reading, Device, total=False):
    output: Annotated[
        Any,
        Option(
            "FILE",
            "Write the predictions to this file, or in Python this text stream, and keep none.",
            flags="-o --output",
        ),
    ]
    probability: Annotated[bool, _switch("Add each class's probability.")]
    interval: Annotated[
        float | None,
        Option(
            "LEVEL",
            "Add an interval, or a set of classes, that holds the truth with this probability.",
            typed=float,
        ),
    ]
    keep: Annotated[
        str | Sequence[str], _columns("Carry a column, such as an identifier, to the output.")
    ]
    force: Annotated[bool, _switch("Answer even if the data does not match the training data.")]


class ExplainOptions(Reading, Grouping, Seeding, total=False):
    refit: Annotated[
        bool | None,
        _switch(
            "Fit the model again on folds of the data, and judge each on the rows that it left "
            "out. That is the default, unless the model can tell that most rows are new to it.",
            default=None,
            flags="--refit/--no-refit",
        ),
    ]


class CompressOptions(Reading, Seeding, total=False):
    vectors: Annotated[
        int,
        Option("N", "The most vectors that the new model may have.", at_least(1), 1000, int),
    ]


# The headings of a command's help, and the options under each. Any other comes last.
TOPICS = {
    title: names.split()
    for title, names in {
        "What to learn": "target task ignore trust categorical select positive metric",
        "Splitting and scoring": "test groups time independent folds permutations refit",
        "The model": "kernel rivals tune_rivals scaling no_scale class_weight threshold encoder",
        "A plain SVM": "C gamma epsilon nu degree coef0 loss multi_class probability tol "
        "cache_size",
        "Reading files": "format header sheet encoding date_order missing transpose labels force",
        "Series, logs and spectra": "channel window step preprocess range",
        "Running": "time_limit jobs seed device scheduler",
        "Output": "report predictions json csv markdown",
    }.items()
}
