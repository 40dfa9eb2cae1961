# Written by tests/test_stub.py, from `__init__.py` and `options/catalogue.py`.

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from pandas import DataFrame

from widemargin.io import Dataset
from widemargin.results.comparison import Comparison
from widemargin.results.evaluation import Evaluation
from widemargin.results.prediction import Prediction
from widemargin.results.ranking import Ranking
from widemargin import auto as auto
from widemargin import distributed as distributed
from widemargin import io as io
from widemargin import plot as plot
from widemargin import preparation as preparation
from widemargin import series as series
from widemargin import svm as svm
from widemargin import tuning as tuning
from widemargin.svm import SVC as SVC
from widemargin.svm import NuSVC as NuSVC
from widemargin.svm import SVR as SVR
from widemargin.svm import NuSVR as NuSVR
from widemargin.svm import OneClassSVM as OneClassSVM
from widemargin.svm import certify as certify
from widemargin.tuning import TunedSVC as TunedSVC
from widemargin.tuning import TunedSVR as TunedSVR
from widemargin.series import SeriesSVC as SeriesSVC
from widemargin.series import SeriesSVR as SeriesSVR
from widemargin.auto import AutoSVC as AutoSVC
from widemargin.auto import AutoSVR as AutoSVR
from widemargin.model import Model as Model
from widemargin.estimators import Classifier as Classifier
from widemargin.estimators import Regressor as Regressor
from widemargin.exchange.files import save as save
from widemargin.exchange.files import load as load
from widemargin.exchange.onnx import to_onnx as to_onnx
from widemargin.exchange.scikit_learn.conversion import from_sklearn as from_sklearn
from widemargin.exchange.scikit_learn.conversion import to_sklearn as to_sklearn
from widemargin.exchange.scikit_learn.patching import patch_sklearn as patch_sklearn
from widemargin.exchange.scikit_learn.patching import unpatch_sklearn as unpatch_sklearn

__version__: str

def read(
    path: str | PathLike[str] | Sequence[str | PathLike[str]] | DataFrame,
    *,
    target: str | int | Sequence[str | int] | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    sheet: str | None = None,
    missing: Any = (),
    categorical: str | Sequence[str] = (),
    transpose: bool | None = None,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    like: Any = None,
    strings: str | Sequence[str] = (),
    trust: str | Sequence[str] = (),
    force: bool = False,
    groups: str | None = None,
) -> Dataset:
    """Read a data file: CSV, TSV, xlsx, Parquet, ARFF, LIBSVM, UCR, .ts, FASTA or SDF.

    It may be compressed. `target=False` says that the file has no labels.

    Parameters
    ----------
    path : str, path, list of those, or DataFrame
        The file, or "sample:digits" or another set that scikit-learn ships. A list or a folder of
        FASTA or SDF files has one for each class.
    target : str | int | Sequence[str | int], default=None
        The labels' column, by name, or by position from 1 (from the end if negative). By
        default it is the last, or where the format or the training data has it. Several are
        learnt together.
    format : str, default=None
        csv, tsv, ucr, arff, libsvm, ts, xlsx, parquet, fasta, sdf. Inferred by default.
    date_order : str, default=None
        dmy, mdy or ymd, for dates like 01/02/24.
    encoding : str, default=None
        Such as cp1250. By default Unicode or Windows-1252.
    header : bool | str, default=None
        Whether a table starts with a row of names.
    sheet : str, default=None
        A workbook's sheet. By default, the one with the table.
    missing : Any, default=()
        A number or word that stands for a missing value. Usual ones, like -999, are found.
    categorical : str | Sequence[str], default=()
        This column holds categories, whatever they look like.
    transpose : bool, default=None
        Each column is a sample, as in a gene matrix.
    labels : Any, default=None
        A table of labels and groups, joined to the samples by name.
    window : int, default=None
        Cut a log into series of so many rows.
    step : int, default=None
        Rows from a window to the next. By default, its size.
    time : str, default=None
        The rows' times: each fold is later than the rows that it learns from. In a log, no
        window spans a gap in them.
    like : Any, default=None
        The `layout` of the training data. Its columns are then found by name and typed as they
        were there, its index base applies, and the labels may be absent.
    strings : str | Sequence[str], default=()
        Features to keep as text, whatever they look like.
    trust : str | Sequence[str], default=()
        Columns whose extreme values are no codes for missing.
    force : bool, default=False
        With like, take a unit or a pace that cannot be converted.
    groups : str, default=None
        With labels or window, the column that says which subject each row is from.

    Returns
    -------
    Dataset
        The rows `X`, their labels `y`, and `notes` on what was inferred.

    Raises
    ------
    ValueError
        If the file is malformed, ambiguous or past a limit. The message names the cause.

    Examples
    --------
    >>> data = read("sample:iris")
    >>> data.X.shape, data.y[:3]
    ((150, 4), array(['setosa', 'setosa', 'setosa'], dtype=object))
    """

def train(
    X: Any,
    y: Any = None,
    *,
    target: str | int | Sequence[str | int] | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    sheet: str | None = None,
    missing: Any = (),
    categorical: str | Sequence[str] = (),
    transpose: bool | None = None,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    groups: Any = None,
    independent: bool = False,
    test: Any = None,
    task: str | None = None,
    ignore: str | Sequence[str] = (),
    trust: str | Sequence[str] = (),
    channel: int | None = None,
    preprocess: str | Sequence[str] | None = None,
    range: str | Sequence[float] | None = None,
    encoder: Any = None,
    metric: str | None = None,
    positive: Any = None,
    time_limit: float | None = None,
    sample_weight: Any = None,
    scaling: str = 'auto',
    kernel: str | Sequence[str] | None = None,
    select: int | None = None,
    threshold: float | str | None = None,
    C: float | None = None,
    gamma: float | str | None = None,
    epsilon: float | None = None,
    nu: float | None = None,
    degree: int | None = None,
    coef0: float | None = None,
    loss: str | None = None,
    multi_class: str | None = None,
    probability: bool = False,
    class_weight: str | Mapping[Any, float] | None = None,
    tol: float | None = None,
    cache_size: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str | None = None,
    folds: int | None = None,
) -> Model:
    """Prepare the data, learn a kernel, and fit, as `widemargin train` does.

    With `kernel="rbf"`, or any parameter of a plain SVM such as `C`, it fits one such SVM instead,
    and searches for whichever of its parameters are not fixed.

    Parameters
    ----------
    X, y : path or Dataset; or data frame, array, sparse matrix, series or texts, and their labels
        A y with a column for each of several targets gives a model of them all.
    target : str | int | Sequence[str | int], default=None
        The labels' column, by name, or by position from 1 (from the end if negative). By
        default it is the last, or where the format or the training data has it. Several are
        learnt together.
    format : str, default=None
        csv, tsv, ucr, arff, libsvm, ts, xlsx, parquet, fasta, sdf. Inferred by default.
    date_order : str, default=None
        dmy, mdy or ymd, for dates like 01/02/24.
    encoding : str, default=None
        Such as cp1250. By default Unicode or Windows-1252.
    header : bool | str, default=None
        Whether a table starts with a row of names.
    sheet : str, default=None
        A workbook's sheet. By default, the one with the table.
    missing : Any, default=()
        A number or word that stands for a missing value. Usual ones, like -999, are found.
    categorical : str | Sequence[str], default=()
        This column holds categories, whatever they look like.
    transpose : bool, default=None
        Each column is a sample, as in a gene matrix.
    labels : Any, default=None
        A table of labels and groups, joined to the samples by name.
    window : int, default=None
        Cut a log into series of so many rows.
    step : int, default=None
        Rows from a window to the next. By default, its size.
    time : str, default=None
        The rows' times: each fold is later than the rows that it learns from. In a log, no
        window spans a gap in them.
    groups : Any, default=None
        Rows that share this column's value (or qid) stay in one fold, and it is no feature.
        scaffold groups molecules by their rings. In Python, it may be a value for each row. By
        default the data decides.
    independent : bool, default=False
        The rows are independent: use plain shuffled folds.
    test : Any, default=None
        Score on this data, which affects no choice. In Python, also (X, y).
    task : str, default=None
        classification, regression, multi-label or one-class. Inferred by default.
    ignore : str | Sequence[str], default=()
        Leave a column out.
    trust : str | Sequence[str], default=()
        Use this column as a feature, whatever it looks like.
    channel : int, default=None
        Use one channel of a series, counted from 1.
    preprocess : str | Sequence[str], default=None
        Correct spectra by snv, msc or savgol:WIDTH:ORDER:DERIVATIVE.
    range : str | Sequence[float], default=None
        Keep only these wavelengths, as in 500:3100.
    encoder : Any, default=None
        Add a pretrained sentence encoder to free text: a folder, or a model to download, such
        as sentence-transformers/all-MiniLM-L6-v2.
    metric : str, default=None
        The scikit-learn scorer to tune for and to report, such as f1_macro. By default accuracy
        or R².
    positive : Any, default=None
        Which of two classes is the one to find. By default, as its name or rarity suggests.
    time_limit : float, default=None
        Take the best model that can be had in about so long; with outer folds, in each.
    sample_weight : Any, default=None
        A weight for each row.
    scaling : str, default='auto'
        auto, standard, maxabs, tfidf or none.
    kernel : str | Sequence[str], default=None
        auto, which learns the kernel; linear, poly, rbf, sigmoid, laplacian, exponential or
        series; or several, as in rbf,linear, to search. By default auto, but series for series
        formats, and rbf with an option of a plain SVM, such as C.
    select : int, default=None
        Keep so many of the most telling columns, chosen in each fold.
    threshold : float | str, default=None
        Predict the positive class from this probability, or so as to reach sensitivity=X or
        specificity=X on held-out rows.
    C : float, default=None
        The cost of errors; inf is a hard margin. Tuned by default.
    gamma : float | str, default=None
        A number, scale or auto. Tuned by default.
    epsilon : float, default=None
        The errors that regression ignores. Tuned by default.
    nu : float, default=None
        Use nu-SVC or nu-SVR. For one-class, the share of outliers (0.1).
    degree : int, default=None
        Of the poly kernel (3).
    coef0 : float, default=None
        Of the poly and sigmoid kernels (0).
    loss : str, default=None
        hinge (default) or squared_hinge.
    multi_class : str, default=None
        ovo (default) or ovr.
    probability : bool, default=False
        Fit class probabilities too. The learnt kernel always has them.
    class_weight : str | Mapping[Any, float], default=None
        balanced, or weights by label: LABEL=X, or in Python a dict.
    tol : float, default=None
        The KKT tolerance (0.001).
    cache_size : float, default=None
        Megabytes for kernel values.
    seed : int, default=0
        Seeds all randomness.
    jobs : int, default=None
        Threads to use. Every core by default.
    scheduler : str, default=None
        Fit on this Dask cluster.
    device : str, default=None
        A GPU to work on, as PyTorch names it: cuda.
    folds : int, default=None
        The folds of a plain SVM's search. It implies rbf.

    Returns
    -------
    Model
        It predicts from rows like X. Its `training` has the scores and the notes.

    Examples
    --------
    >>> model = train("sample:iris", kernel="linear", C=1, test="sample:iris")
    >>> model.predict([[5.1, 3.5, 1.4, 0.2]]), model.training.test.facts["accuracy"]
    (array(['setosa'], dtype=object), '96.67% (145 of 150)')
    """

def predict(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    target: str | int | Sequence[str | int] | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    sheet: str | None = None,
    missing: Any = (),
    categorical: str | Sequence[str] = (),
    transpose: bool | None = None,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    device: str | None = None,
    output: Any = None,
    probability: bool = False,
    interval: float | None = None,
    keep: str | Sequence[str] = (),
    force: bool = False,
) -> Prediction:
    """Apply a model to data, and score it on any labels there, as `widemargin predict` does.

    With an `output`, a file may be larger than memory. Units and a log's pace are converted to
    training's. Data that does not mean what the training data meant is refused, unless `force`.

    Parameters
    ----------
    model : Model, fitted estimator or path
    X, y
        The data, as for `train`. It need not have labels, and is shaped as the training data was.
        It may be one record, as a dict or a Series, or a list of dicts. A string is a path.
    target : str | int | Sequence[str | int], default=None
        The labels' column, by name, or by position from 1 (from the end if negative). By
        default it is the last, or where the format or the training data has it. Several are
        learnt together.
    format : str, default=None
        csv, tsv, ucr, arff, libsvm, ts, xlsx, parquet, fasta, sdf. Inferred by default.
    date_order : str, default=None
        dmy, mdy or ymd, for dates like 01/02/24.
    encoding : str, default=None
        Such as cp1250. By default Unicode or Windows-1252.
    header : bool | str, default=None
        Whether a table starts with a row of names.
    sheet : str, default=None
        A workbook's sheet. By default, the one with the table.
    missing : Any, default=()
        A number or word that stands for a missing value. Usual ones, like -999, are found.
    categorical : str | Sequence[str], default=()
        This column holds categories, whatever they look like.
    transpose : bool, default=None
        Each column is a sample, as in a gene matrix.
    labels : Any, default=None
        A table of labels and groups, joined to the samples by name.
    window : int, default=None
        Cut a log into series of so many rows.
    step : int, default=None
        Rows from a window to the next. By default, its size.
    time : str, default=None
        The rows' times: each fold is later than the rows that it learns from. In a log, no
        window spans a gap in them.
    device : str, default=None
        A GPU to work on, as PyTorch names it: cuda.
    output : Any, default=None
        Write the predictions to this file, or in Python this text stream, and keep none.
    probability : bool, default=False
        Add each class's probability.
    interval : float, default=None
        Add an interval, or a set of classes, that holds the truth with this probability.
    keep : str | Sequence[str], default=()
        Carry a column, such as an identifier, to the output.
    force : bool, default=False
        Answer even if the data does not match the training data.

    Returns
    -------
    Prediction
        The `predictions` and `probabilities`, their `scores` if there are labels, and `notes`.

    Examples
    --------
    >>> from widemargin import train
    >>> result = predict(train("sample:iris", kernel="linear", C=1), "sample:iris")
    >>> result.predictions[::50], round(result.scores.score, 2)
    (array(['setosa', 'versicolor', 'virginica'], dtype=object), 0.97)
    """

def evaluate(
    X: Any,
    y: Any = None,
    *,
    target: str | int | Sequence[str | int] | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    sheet: str | None = None,
    missing: Any = (),
    categorical: str | Sequence[str] = (),
    transpose: bool | None = None,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    groups: Any = None,
    independent: bool = False,
    test: Any = None,
    task: str | None = None,
    ignore: str | Sequence[str] = (),
    trust: str | Sequence[str] = (),
    channel: int | None = None,
    preprocess: str | Sequence[str] | None = None,
    range: str | Sequence[float] | None = None,
    encoder: Any = None,
    metric: str | None = None,
    positive: Any = None,
    time_limit: float | None = None,
    sample_weight: Any = None,
    scaling: str = 'auto',
    kernel: str | Sequence[str] | None = None,
    select: int | None = None,
    threshold: float | str | None = None,
    C: float | None = None,
    gamma: float | str | None = None,
    epsilon: float | None = None,
    nu: float | None = None,
    degree: int | None = None,
    coef0: float | None = None,
    loss: str | None = None,
    multi_class: str | None = None,
    probability: bool = False,
    class_weight: str | Mapping[Any, float] | None = None,
    tol: float | None = None,
    cache_size: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    device: str | None = None,
    folds: int | str | None = None,
    permutations: int | None = None,
    predictions: Any = None,
) -> Evaluation:
    """Score all that `train` does on rows that it never saw, as `widemargin evaluate` does.

    Preparation, selection, the search and the threshold are repeated inside each outer fold. A
    `test` set takes the place of the folds.

    Parameters
    ----------
    X, y
        The data, as for `train`.
    target : str | int | Sequence[str | int], default=None
        The labels' column, by name, or by position from 1 (from the end if negative). By
        default it is the last, or where the format or the training data has it. Several are
        learnt together.
    format : str, default=None
        csv, tsv, ucr, arff, libsvm, ts, xlsx, parquet, fasta, sdf. Inferred by default.
    date_order : str, default=None
        dmy, mdy or ymd, for dates like 01/02/24.
    encoding : str, default=None
        Such as cp1250. By default Unicode or Windows-1252.
    header : bool | str, default=None
        Whether a table starts with a row of names.
    sheet : str, default=None
        A workbook's sheet. By default, the one with the table.
    missing : Any, default=()
        A number or word that stands for a missing value. Usual ones, like -999, are found.
    categorical : str | Sequence[str], default=()
        This column holds categories, whatever they look like.
    transpose : bool, default=None
        Each column is a sample, as in a gene matrix.
    labels : Any, default=None
        A table of labels and groups, joined to the samples by name.
    window : int, default=None
        Cut a log into series of so many rows.
    step : int, default=None
        Rows from a window to the next. By default, its size.
    time : str, default=None
        The rows' times: each fold is later than the rows that it learns from. In a log, no
        window spans a gap in them.
    groups : Any, default=None
        Rows that share this column's value (or qid) stay in one fold, and it is no feature.
        scaffold groups molecules by their rings. In Python, it may be a value for each row. By
        default the data decides.
    independent : bool, default=False
        The rows are independent: use plain shuffled folds.
    test : Any, default=None
        Score on this data, which affects no choice. In Python, also (X, y).
    task : str, default=None
        classification, regression, multi-label or one-class. Inferred by default.
    ignore : str | Sequence[str], default=()
        Leave a column out.
    trust : str | Sequence[str], default=()
        Use this column as a feature, whatever it looks like.
    channel : int, default=None
        Use one channel of a series, counted from 1.
    preprocess : str | Sequence[str], default=None
        Correct spectra by snv, msc or savgol:WIDTH:ORDER:DERIVATIVE.
    range : str | Sequence[float], default=None
        Keep only these wavelengths, as in 500:3100.
    encoder : Any, default=None
        Add a pretrained sentence encoder to free text: a folder, or a model to download, such
        as sentence-transformers/all-MiniLM-L6-v2.
    metric : str, default=None
        The scikit-learn scorer to tune for and to report, such as f1_macro. By default accuracy
        or R².
    positive : Any, default=None
        Which of two classes is the one to find. By default, as its name or rarity suggests.
    time_limit : float, default=None
        Take the best model that can be had in about so long; with outer folds, in each.
    sample_weight : Any, default=None
        A weight for each row.
    scaling : str, default='auto'
        auto, standard, maxabs, tfidf or none.
    kernel : str | Sequence[str], default=None
        auto, which learns the kernel; linear, poly, rbf, sigmoid, laplacian, exponential or
        series; or several, as in rbf,linear, to search. By default auto, but series for series
        formats, and rbf with an option of a plain SVM, such as C.
    select : int, default=None
        Keep so many of the most telling columns, chosen in each fold.
    threshold : float | str, default=None
        Predict the positive class from this probability, or so as to reach sensitivity=X or
        specificity=X on held-out rows.
    C : float, default=None
        The cost of errors; inf is a hard margin. Tuned by default.
    gamma : float | str, default=None
        A number, scale or auto. Tuned by default.
    epsilon : float, default=None
        The errors that regression ignores. Tuned by default.
    nu : float, default=None
        Use nu-SVC or nu-SVR. For one-class, the share of outliers (0.1).
    degree : int, default=None
        Of the poly kernel (3).
    coef0 : float, default=None
        Of the poly and sigmoid kernels (0).
    loss : str, default=None
        hinge (default) or squared_hinge.
    multi_class : str, default=None
        ovo (default) or ovr.
    probability : bool, default=False
        Fit class probabilities too. The learnt kernel always has them.
    class_weight : str | Mapping[Any, float], default=None
        balanced, or weights by label: LABEL=X, or in Python a dict.
    tol : float, default=None
        The KKT tolerance (0.001).
    cache_size : float, default=None
        Megabytes for kernel values.
    seed : int, default=0
        Seeds all randomness.
    jobs : int, default=None
        Threads to use. Every core by default.
    scheduler : str, default=None
        Fit on this Dask cluster.
    device : str, default=None
        A GPU to work on, as PyTorch names it: cuda.
    folds : int | str, default=None
        The outer folds: by default 10, or 5 over 1,000 rows. loo leaves out one group or row at
        a time.
    permutations : int, default=None
        Do it all so many times more with shuffled labels, for a p-value.
    predictions : Any, default=None
        Write each row's held-out prediction to this CSV or TSV file.

    Returns
    -------
    Evaluation
        The `score` with its `interval`, `baseline` and `p_value`, more `metrics`, the
        `predictions`, and `notes` on anything that may flatter them.

    Examples
    --------
    >>> result = evaluate("sample:iris", kernel="linear", C=1, permutations=19)
    >>> result.baseline < result.interval[0] < result.score, result.p_value
    (True, 0.05)
    """

def explain(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    target: str | int | Sequence[str | int] | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    sheet: str | None = None,
    missing: Any = (),
    categorical: str | Sequence[str] = (),
    transpose: bool | None = None,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    groups: Any = None,
    independent: bool = False,
    seed: int = 0,
    refit: bool | None = None,
) -> Ranking:
    """Rank the columns by what they add on held-out rows, as `widemargin explain` does.

    A column's importance is the fall in R² when its values are shuffled among the rows. For classes
    it is the fall in the Brier skill score, which is the R² of their probabilities. The training
    rows are divided as `train` divides them.

    Parameters
    ----------
    model : Model, fitted estimator or path
    X, y
        Rows with labels, as for `train`: the training rows, or new ones.
    target : str | int | Sequence[str | int], default=None
        The labels' column, by name, or by position from 1 (from the end if negative). By
        default it is the last, or where the format or the training data has it. Several are
        learnt together.
    format : str, default=None
        csv, tsv, ucr, arff, libsvm, ts, xlsx, parquet, fasta, sdf. Inferred by default.
    date_order : str, default=None
        dmy, mdy or ymd, for dates like 01/02/24.
    encoding : str, default=None
        Such as cp1250. By default Unicode or Windows-1252.
    header : bool | str, default=None
        Whether a table starts with a row of names.
    sheet : str, default=None
        A workbook's sheet. By default, the one with the table.
    missing : Any, default=()
        A number or word that stands for a missing value. Usual ones, like -999, are found.
    categorical : str | Sequence[str], default=()
        This column holds categories, whatever they look like.
    transpose : bool, default=None
        Each column is a sample, as in a gene matrix.
    labels : Any, default=None
        A table of labels and groups, joined to the samples by name.
    window : int, default=None
        Cut a log into series of so many rows.
    step : int, default=None
        Rows from a window to the next. By default, its size.
    time : str, default=None
        The rows' times: each fold is later than the rows that it learns from. In a log, no
        window spans a gap in them.
    groups : Any, default=None
        Rows that share this column's value (or qid) stay in one fold, and it is no feature.
        scaffold groups molecules by their rings. In Python, it may be a value for each row. By
        default the data decides.
    independent : bool, default=False
        The rows are independent: use plain shuffled folds.
    seed : int, default=0
        Seeds all randomness.
    refit : bool, default=None
        Fit the model again on folds of the data, and judge each on the rows that it left out.
        That is the default, unless the model can tell that most rows are new to it.

    Returns
    -------
    Ranking, which is a DataFrame
        Best first: the `name`, the `importance`, and its standard error `spread`. Columns are
        shuffled with those that they are `correlated` with, and also `alone`. Spectra and series
        have a row for each band or stretch, with its `start` and `end`, and series a `channel`.
        A word, substructure or k-mer has a row after its column's name, with what it is `towards`.
        With several targets, `by_target` has the importance for each of them.
        `attrs` has the `metric`, its `score` before shuffling, `n_samples`, `refit` and `notes`.
        It also has `report(path)`, and in a notebook shows its plot.

    Examples
    --------
    >>> from widemargin import train
    >>> sorted(explain(train("sample:diabetes"), "sample:diabetes")["name"][:3])
    ['bmi', 'bp', 's5']
    """

def compare(
    data: Any,
    y: Any = None,
    *,
    target: str | int | Sequence[str | int] | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    sheet: str | None = None,
    missing: Any = (),
    categorical: str | Sequence[str] = (),
    transpose: bool | None = None,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    groups: Any = None,
    independent: bool = False,
    test: Any = None,
    task: str | None = None,
    ignore: str | Sequence[str] = (),
    trust: str | Sequence[str] = (),
    channel: int | None = None,
    preprocess: str | Sequence[str] | None = None,
    range: str | Sequence[float] | None = None,
    encoder: Any = None,
    metric: str | None = None,
    positive: Any = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    folds: int | str | None = None,
    kernel: str | None = None,
    rivals: str | Sequence[str] | None = None,
    tune_rivals: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Compare a kernel SVM with other methods, as `widemargin compare` does.

    On a table its kernel is learnt, unless `kernel` names another. Without a `test` set, the data
    is cross-validated.

    Parameters
    ----------
    data, y
        The data, as for `train`.
    target : str | int | Sequence[str | int], default=None
        The labels' column, by name, or by position from 1 (from the end if negative). By
        default it is the last, or where the format or the training data has it. Several are
        learnt together.
    format : str, default=None
        csv, tsv, ucr, arff, libsvm, ts, xlsx, parquet, fasta, sdf. Inferred by default.
    date_order : str, default=None
        dmy, mdy or ymd, for dates like 01/02/24.
    encoding : str, default=None
        Such as cp1250. By default Unicode or Windows-1252.
    header : bool | str, default=None
        Whether a table starts with a row of names.
    sheet : str, default=None
        A workbook's sheet. By default, the one with the table.
    missing : Any, default=()
        A number or word that stands for a missing value. Usual ones, like -999, are found.
    categorical : str | Sequence[str], default=()
        This column holds categories, whatever they look like.
    transpose : bool, default=None
        Each column is a sample, as in a gene matrix.
    labels : Any, default=None
        A table of labels and groups, joined to the samples by name.
    window : int, default=None
        Cut a log into series of so many rows.
    step : int, default=None
        Rows from a window to the next. By default, its size.
    time : str, default=None
        The rows' times: each fold is later than the rows that it learns from. In a log, no
        window spans a gap in them.
    groups : Any, default=None
        Rows that share this column's value (or qid) stay in one fold, and it is no feature.
        scaffold groups molecules by their rings. In Python, it may be a value for each row. By
        default the data decides.
    independent : bool, default=False
        The rows are independent: use plain shuffled folds.
    test : Any, default=None
        Score on this data, which affects no choice. In Python, also (X, y).
    task : str, default=None
        classification, regression, multi-label or one-class. Inferred by default.
    ignore : str | Sequence[str], default=()
        Leave a column out.
    trust : str | Sequence[str], default=()
        Use this column as a feature, whatever it looks like.
    channel : int, default=None
        Use one channel of a series, counted from 1.
    preprocess : str | Sequence[str], default=None
        Correct spectra by snv, msc or savgol:WIDTH:ORDER:DERIVATIVE.
    range : str | Sequence[float], default=None
        Keep only these wavelengths, as in 500:3100.
    encoder : Any, default=None
        Add a pretrained sentence encoder to free text: a folder, or a model to download, such
        as sentence-transformers/all-MiniLM-L6-v2.
    metric : str, default=None
        The scikit-learn scorer to tune for and to report, such as f1_macro. By default accuracy
        or R².
    positive : Any, default=None
        Which of two classes is the one to find. By default, as its name or rarity suggests.
    time_limit : float, default=None
        Take the best model that can be had in about so long; with outer folds, in each.
    seed : int, default=0
        Seeds all randomness.
    jobs : int, default=None
        Threads to use. Every core by default.
    scheduler : str, default=None
        Fit on this Dask cluster.
    folds : int | str, default=None
        The outer folds: by default 10, or 5 over 1,000 rows. loo leaves out one group or row at
        a time.
    kernel : str, default=None
        The SVM's: auto, which learns it and is the default for tables, or linear, poly, rbf,
        sigmoid, laplacian, exponential. series sets the series SVM beside rbf, as is the
        default for series formats.
    rivals : str | Sequence[str], default=None
        Run only these: neural_net, knn, bagging, random_forest, boosting, pls, series_svm;
        logistic and bayes_net for classes, ridge for a quantity. auto_svm sets the learnt
        kernel beside a plain SVM.
    tune_rivals : bool, default=False
        Tune the rivals too, on inner folds. Slow.
    random_state : int, default=0
        Another name for seed.
    n_jobs : int, default=None
        Another name for jobs.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> result = compare("sample:wine", rivals=["knn"], folds=3)
    >>> result["svm"].accuracy > 0.9, len(result["knn"].predictions)
    (True, 178)
    """

def compress(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    target: str | int | Sequence[str | int] | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    header: bool | str | None = None,
    sheet: str | None = None,
    missing: Any = (),
    categorical: str | Sequence[str] = (),
    transpose: bool | None = None,
    labels: Any = None,
    window: int | None = None,
    step: int | None = None,
    time: str | None = None,
    seed: int = 0,
    vectors: int = 1000,
) -> Any:
    """Refit a model on fewer of its vectors, as `widemargin compress` does.

    Each function is fitted by least squares to its own values, at rows of X and at its vectors.
    A tenth of X is held out, to measure what was lost. The original is left as it was.

    Parameters
    ----------
    model : Model, fitted estimator or path
        Any of widemargin's that keeps vectors, or LIBSVM's.
    X, y
        Rows like those that it will predict, as for `train`. Labels serve only for the scores.
    target : str | int | Sequence[str | int], default=None
        The labels' column, by name, or by position from 1 (from the end if negative). By
        default it is the last, or where the format or the training data has it. Several are
        learnt together.
    format : str, default=None
        csv, tsv, ucr, arff, libsvm, ts, xlsx, parquet, fasta, sdf. Inferred by default.
    date_order : str, default=None
        dmy, mdy or ymd, for dates like 01/02/24.
    encoding : str, default=None
        Such as cp1250. By default Unicode or Windows-1252.
    header : bool | str, default=None
        Whether a table starts with a row of names.
    sheet : str, default=None
        A workbook's sheet. By default, the one with the table.
    missing : Any, default=()
        A number or word that stands for a missing value. Usual ones, like -999, are found.
    categorical : str | Sequence[str], default=()
        This column holds categories, whatever they look like.
    transpose : bool, default=None
        Each column is a sample, as in a gene matrix.
    labels : Any, default=None
        A table of labels and groups, joined to the samples by name.
    window : int, default=None
        Cut a log into series of so many rows.
    step : int, default=None
        Rows from a window to the next. By default, its size.
    time : str, default=None
        The rows' times: each fold is later than the rows that it learns from. In a log, no
        window spans a gap in them.
    seed : int, default=0
        Seeds all randomness.
    vectors : int, default=1000
        The most vectors that the new model may have.

    Returns
    -------
    Model or estimator
        A new one of the same kind. What was lost is a Model's `compression`, or an estimator's
        `compression_`. A model with no more than `vectors` comes back as an equal copy.

    Examples
    --------
    >>> from widemargin import SVR
    >>> X = np.random.default_rng(0).uniform(-3, 3, size=(1000, 2))
    >>> small = compress(SVR(epsilon=0).fit(X, np.sin(X).sum(axis=1)), X, vectors=50)
    >>> len(small.support_), small.compression_.rms_change < 0.01
    (50, True)
    """
