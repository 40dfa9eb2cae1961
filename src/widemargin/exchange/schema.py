"""The records of a model file. The names and types here are the format, whatever the code's are.

A new kind of model is a line in ESTIMATORS, and its parts are lines in RECORDS. A field may be
added if its absence keeps the old meaning. Any other change raises `container.VERSION`, and extends
`upgrade`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, NamedTuple, NoReturn, NotRequired

from numpy import ndarray as Array

from widemargin.auto import AutoSVC, AutoSVR
from widemargin.auto.members import Member
from widemargin.auto.scaling import Scaling
from widemargin.auto.stretch import Stretch
from widemargin.engine.conformal import Errors
from widemargin.engine.folds import Folds
from widemargin.exchange.consistency import (
    check_learnt,
    check_model,
    check_search,
    check_series,
    check_steps,
    check_svm,
)
from widemargin.io.dataset import Column, Layout, Windows
from widemargin.preparation import Model, Preparation
from widemargin.preparation.categories import Categories
from widemargin.preparation.cutoff import Cutoff
from widemargin.preparation.dates import Dates
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.kept import Kept
from widemargin.preparation.model import Selection
from widemargin.preparation.numbers import Numbers, Points
from widemargin.preparation.series_rows import Channel, Flattening, SeriesRows
from widemargin.preparation.sparse_rows import SparseRows, SparseScaling
from widemargin.preparation.spectra import Spectra
from widemargin.preparation.table import Table
from widemargin.preparation.words import Words
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.series.filters import Filters
from widemargin.series.kernel import Kernel, Part
from widemargin.series.quantiles import Quantiles
from widemargin.series.upgrade import kernel_of_version_1
from widemargin.series.views import Units
from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from widemargin.tuning import TunedSVC, TunedSVR


class Record(NamedTuple):
    """How one class is saved. Fields map a name in the file to the type of its value."""

    kind: type
    parameters: Mapping[str, Any]  # given to the constructor, which has defaults for absent ones
    fitted: Mapping[str, Any] = {}  # set afterwards
    check: Callable[[Any], None] | None = None  # raises unless what was loaded fits together
    renamed: Mapping[str, str] = {}  # the code's name for a field, where it is not the file's


@dataclass(frozen=True)
class NotSaved:
    """Stands for a scorer or splitter that a file could not bring back. Using it says so."""

    parameter: str
    description: str

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        raise ValueError(
            f"{self.parameter} was {self.description}, which the model file could not bring back; "
            f"give it again with set_params({self.parameter}=...)"
        )

    split = get_n_splits = __call__


def _untyped(*names: str) -> dict[str, Any]:
    """Parameters of a class that checks them itself, when they are used."""
    return dict.fromkeys(" ".join(names).split(), Any)


_KERNEL = "kernel degree coef0 tol cache_size n_jobs"
_SOLVER = f"{_KERNEL} gamma shrinking max_iter precision warm_start verbose"
_CLASSES = "class_weight probability multi_class"
_VOTES = f"{_CLASSES} decision_function_shape break_ties random_state"
_GRID = f"{_KERNEL} Cs gammas cv scoring random_state"
_SERIES_SOLVER = "C tol n_jobs random_state"

_INPUT = {"n_features_in_": NotRequired[int], "feature_names_in_": NotRequired[Array]}
_DUAL = _INPUT | {"support_": Array, "n_support_": Array, "dual_coef_": Any, "intercept_": Array}
_LABELS = {"classes_": Array, "class_weight_": Array}
_SVM = _DUAL | {
    "support_vectors_": Any, "gamma_": Real, "shape_fit_": tuple[int, ...], "n_iter_": int | Array,
    "fit_status_": int, "probA_": NotRequired[Array], "probB_": NotRequired[Array],
}  # fmt: skip
_SEARCH = _INPUT | {
    "best_estimator_": SVC | SVR, "best_params_": dict, "best_index_": int, "best_score_": float,
    "cv_results_": dict, "n_splits_": int, "n_search_samples_": int,
}  # fmt: skip
_SERIES = _DUAL | {"kernel_": Kernel, "coef_": Array, "n_channels_": int}
_CHOICE = "scoring ordered n_jobs random_state"
_LEARNT = _INPUT | {
    "members_": list[Member], "feature_importances_": Array, "best_score_": float,
    "cv_predictions_": Array, "n_candidates_": int, "n_splits_": int, "n_search_samples_": int,
    "shape_fit_": tuple[int, ...],
}  # fmt: skip

ESTIMATORS = {
    "SVC": Record(SVC, _untyped("C loss", _VOTES, _SOLVER), _SVM | _LABELS, check_svm),
    "NuSVC": Record(NuSVC, _untyped("nu", _VOTES, _SOLVER), _SVM | _LABELS, check_svm),
    "SVR": Record(SVR, _untyped("C epsilon loss", _SOLVER), _SVM, check_svm),
    "NuSVR": Record(NuSVR, _untyped("C nu", _SOLVER), _SVM, check_svm),
    "OneClassSVM": Record(
        OneClassSVM,
        _untyped("nu", _SOLVER),
        _SVM | {"offset_": Array, "prob_density_marks_": NotRequired[Array]},
        check_svm,
    ),
    "TunedSVC": Record(
        TunedSVC, _untyped("loss", _CLASSES, _GRID), _SEARCH | {"classes_": Array}, check_search
    ),
    "TunedSVR": Record(TunedSVR, _untyped("epsilons", _GRID), _SEARCH, check_search),
    "SeriesSVC": Record(
        SeriesSVC,
        _untyped("class_weight probability", _SERIES_SOLVER),
        _SERIES | _LABELS | {"sharpness_": Real},
        check_series,
    ),
    "SeriesSVR": Record(SeriesSVR, _untyped("epsilon", _SERIES_SOLVER), _SERIES, check_series),
    "AutoSVC": Record(
        AutoSVC,
        _untyped("class_weight", _CHOICE),
        _LEARNT | _LABELS | {"sharpness_": Real},
        check_learnt,
    ),
    "AutoSVR": Record(AutoSVR, _untyped(_CHOICE), _LEARNT, check_learnt),
}

_MODEL = {
    "estimator": tuple(record.kind for record in ESTIMATORS.values()),
    "preparation": Preparation, "layout": Layout | None, "spellings": dict[str, str],
    "selection": Selection | None, "cutoff": Cutoff | None, "errors": Errors | None,
    "familiar": Familiar | None,
}  # fmt: skip
MODELS = ESTIMATORS | {"Model": Record(Model, _MODEL, check=check_model)}

_LAYOUT = {
    "format": str, "columns": tuple[Column, ...], "target": Column | None,
    "target_position": int | None, "n_features": int | None, "header": bool,
    "separator": str | None, "decimal": str | None, "index_base": int | None, "is_series": bool,
    "quote": str | None, "encoding": str | None, "rows_are_channels": bool | None,
    "transposed": bool, "windows": Windows | None,
}  # fmt: skip
_WINDOWS = {
    "size": int, "step": int, "time": str | None, "group": str | None, "interval": float | None,
    "gap": float | None,
}  # fmt: skip
_UNITS = {
    "centre": Array, "spread": Array, "length": int, "farthest": float, "flat": float,
    "near_length": float,
}  # fmt: skip
_FILTERS = {
    "kind": Literal["convolution", "competing", "shapelet", "shape"], "standardised": bool,
    "stretched": bool, "group_size": int, "layout": Array, "channels": Array, "floors": Array,
    "weights": Array, "thresholds": Array,
}  # fmt: skip
_SELECTION = {
    "columns": list[str], "layout": Layout | None, "metric": str | None, "cv_score": float | None,
}  # fmt: skip
_FAMILIAR = {
    "points": Array, "radius": float, "rows": int, "spreads": Array | None, "of_series": bool,
}  # fmt: skip
_CUTOFF = {
    "positive": int, "rule": str | None, "level": float, "value": float,
    "probability": float | None,
}  # fmt: skip
_MEMBER = {
    "weight": float, "design": str, "svm": SVC | SVR | SeriesSVC | SeriesSVR,
    "scaling": Scaling | None, "stretch": Stretch | None,
}  # fmt: skip
_SCALING = dict.fromkeys(["columns", "centre", "spread", "knots", "levels"], Array)
_ColumnKind = Literal["number", "nominal", "string", "date", "relational"]
_Step = Channel | Kept | SeriesRows | Flattening | SparseRows | SparseScaling | Table
_Encoder = Numbers | Points | Categories | Dates | Words
_Names = list[str]
_TABLE = {
    "columns": _Names, "encoders": list[_Encoder], "is_sparse": bool, "spectra": Spectra | None,
}  # fmt: skip

RECORDS = MODELS | {
    "Layout": Record(Layout, _LAYOUT),
    "Windows": Record(Windows, _WINDOWS),
    "Column": Record(Column, {"name": str, "kind": _ColumnKind, "date_format": str | None}),
    "Preparation": Record(
        Preparation,
        _untyped("scaling series channel columns nominal ignore preprocess range"),
        {"steps_": list[_Step], "notes_": list[str], "scaling_": str},
        check_steps,
    ),
    "Channel": Record(Channel, {"number": int}),
    "SeriesRows": Record(SeriesRows, {"channels": int, "length": int}),
    "Flattening": Record(Flattening, {"channels": int, "length": int}),
    "SparseRows": Record(SparseRows, {"width": int, "make_dense": bool}),
    "SparseScaling": Record(SparseScaling, {"features": Array, "factors": Array, "tf_idf": bool}),
    "Table": Record(Table, _TABLE),
    "Spectra": Record(Spectra, {"columns": _Names, "steps": _Names, "references": list[Array]}),
    "Numbers": Record(
        Numbers, {"columns": _Names, "fill": Array, "centre": Array, "spread": Array}
    ),
    "Points": Record(Points, {"columns": _Names}),
    "Categories": Record(Categories, {"column": str, "categories": _Names}),
    "Dates": Record(Dates, {"days": Numbers, "cycles": _Names}),
    "Words": Record(Words, {"column": str, "vocabulary": _Names, "idf": Array}),
    "SeriesKernel": Record(Kernel, {"units": Units, "parts": list[Part]}),
    "Units": Record(Units, _UNITS),
    "Part": Record(Part, {"transform": Filters | Quantiles, "coding": Array}),
    "Filters": Record(Filters, _FILTERS),
    "Quantiles": Record(Quantiles, {"lags": list[int], "spectrum": bool, "intervals": Array}),
    "Kept": Record(Kept, {"features": Array}),
    "Selection": Record(Selection, _SELECTION),
    "Cutoff": Record(Cutoff, _CUTOFF),
    "Errors": Record(Errors, {"sizes": Array, "units": int, "grouped_by": str | None}),
    "Familiar": Record(Familiar, _FAMILIAR),
    "Member": Record(Member, _MEMBER),
    "Scaling": Record(Scaling, _SCALING | {"sparse": bool}),
    "Stretch": Record(Stretch, dict.fromkeys(["weights", "axes", "gains"], Array)),
    "Folds": Record(Folds, _untyped("count repeats stratified seed")),
    "NotSaved": Record(NotSaved, {"parameter": str, "description": str}),
}

# scikit-learn's, which are saved with whatever arguments the installed release gives them.
SPLITTERS = {
    "GroupKFold", "GroupShuffleSplit", "KFold", "LeaveOneGroupOut", "LeaveOneOut",
    "LeavePGroupsOut", "LeavePOut", "PredefinedSplit", "RepeatedKFold", "RepeatedStratifiedKFold",
    "ShuffleSplit", "StratifiedGroupKFold", "StratifiedKFold", "StratifiedShuffleSplit",
    "TimeSeriesSplit",
}  # fmt: skip

# These steer a fit and play no part in prediction, so a model is worth saving without them.
DISPENSABLE = {"cv", "scoring", "random_state"}


def upgrade(record: Record, fields: dict[str, Any], version: int) -> None:
    """Bring up to date an older file's "parameters", "fitted" and "added" fields of this record."""
    fitted = fields["fitted"]
    if version == 1:
        if "kernel_" in fitted:
            fitted["kernel_"] = kernel_of_version_1(fitted["kernel_"])
        fields["added"] = {key: fitted.pop(key) for key in list(fitted) if key not in record.fitted}
