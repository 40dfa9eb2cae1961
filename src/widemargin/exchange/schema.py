"""The records of a model file.

A record's fields are those of its class, so their names in the code are the format. A new kind of
model is a line in ESTIMATORS, and its parts are lines in RECORDS. CONTRIBUTING.md says what any
other change takes.
"""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from numbers import Real
from types import NoneType
from typing import Any, NamedTuple, NotRequired, get_type_hints

from numpy import ndarray as Array

from widemargin.auto import AutoSVC, AutoSVR
from widemargin.auto.joint import JointSVM
from widemargin.auto.members import Member
from widemargin.auto.tall.codes import Levels, Means
from widemargin.auto.tall.columns import Columns
from widemargin.auto.tall.curves import Curves
from widemargin.auto.tall.patchwork import Patch, Patchwork
from widemargin.auto.wide.machines import RidgeMachine
from widemargin.auto.wide.scaling import Scaling
from widemargin.auto.wide.stretch import Stretch
from widemargin.engine.conformal import Errors
from widemargin.engine.folds import Folds, ForwardFolds
from widemargin.engine.pickling import NotSaved
from widemargin.exchange.consistency import (
    check_joint,
    check_joint_model,
    check_learnt,
    check_model,
    check_search,
    check_series,
    check_steps,
    check_structured,
    check_svm,
)
from widemargin.io.dataset import Column, Layout, Windows
from widemargin.joint_model import JointModel
from widemargin.methods.each import OneEach
from widemargin.model import Model, Selection
from widemargin.preparation import Preparation
from widemargin.preparation.dropped import Dropped
from widemargin.preparation.familiarity import Familiar
from widemargin.preparation.kept import Kept
from widemargin.preparation.pretrained import Pretrained
from widemargin.preparation.series_rows import Channel, Flattening, SeriesRows
from widemargin.preparation.sparse_rows import SparseRows, SparseScaling
from widemargin.preparation.spectra import Spectra
from widemargin.preparation.table import ENCODERS, Table
from widemargin.preparation.transformer import Step
from widemargin.preparation.words import Words
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.series.filters import Filters
from widemargin.series.joint import SeriesJointSVM
from widemargin.series.kernel import Kernel, Part
from widemargin.series.quantiles import Quantiles
from widemargin.series.upgrade import kernel_of_version_1
from widemargin.series.views import Units
from widemargin.structured.distances import (
    Component,
    Coordinates,
    Distance,
    GappedKmers,
    MinMax,
    WeightedDegree,
)
from widemargin.structured.estimators import StructuredJointSVM, StructuredSVC, StructuredSVR
from widemargin.structured.machines import SolvedPart, StructuredMachine
from widemargin.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from widemargin.svm.compression import Compression
from widemargin.targets.cutoff import Cutoff
from widemargin.targets.labels import Labels
from widemargin.targets.several import SeveralQuantities
from widemargin.tuning import TunedSVC, TunedSVR
from widemargin.tuning.scorers import ScorerOfClass

Check = Callable[[Any], None]


class Record(NamedTuple):
    """How one class is saved. Fields map a name in the file to the type of its value."""

    kind: type
    parameters: Mapping[str, Any]  # given to the constructor, which has defaults for absent ones
    fitted: Mapping[str, Any] = {}  # set afterwards
    check: Check | None = None  # raises unless what was loaded fits together
    renamed: Mapping[str, str] = {}  # the code's name for a field, where it is not the file's


def _from_fields(
    kind: type,
    types: Mapping[str, Any] = {},
    check: Check | None = None,
    renamed: Mapping[str, str] = {},
) -> Record:
    """A dataclass, whose values in a file must fit its type hints. `types` overrule some hints."""
    hints = get_type_hints(kind) | dict(types)
    parameters = {field.name: hints[field.name] for field in dataclasses.fields(kind) if field.init}
    return Record(kind, _as_in_a_file(parameters, renamed), {}, check, renamed)


def _from_signature(
    kind: type,
    fitted: Mapping[str, Any] = {},
    check: Check | None = None,
    renamed: Mapping[str, str] = {},
) -> Record:
    """A class that takes any value for a parameter, and checks it only when it is used."""
    parameters = dict.fromkeys(inspect.signature(kind).parameters, Any)
    return Record(kind, _as_in_a_file(parameters, renamed), fitted, check, renamed)


def _as_in_a_file(parameters: Mapping[str, Any], renamed: Mapping[str, str]) -> dict[str, Any]:
    in_a_file = {ours: theirs for theirs, ours in renamed.items()}
    return {in_a_file.get(name, name): hint for name, hint in parameters.items()}


_INPUT = {"n_features_in_": NotRequired[int], "feature_names_in_": NotRequired[Array]}
_DUAL = _INPUT | {"support_": Array, "n_support_": Array, "dual_coef_": Any, "intercept_": Array}
_LABELS = {"classes_": Array, "class_weight_": Array}
_COMPRESSED = {"compression_": NotRequired[Compression]}
_SVM = _DUAL | _COMPRESSED | {
    "support_vectors_": Any, "gamma_": Real, "shape_fit_": tuple[int, ...], "n_iter_": int | Array,
    "fit_status_": int, "probA_": NotRequired[Array], "probB_": NotRequired[Array],
}  # fmt: skip
_SEARCH = _INPUT | {
    "best_estimator_": SVC | SVR, "best_params_": dict, "best_index_": int, "best_score_": float,
    "cv_results_": dict, "n_splits_": int, "n_search_samples_": int,
}  # fmt: skip
_SERIES = _DUAL | {"kernel_": Kernel, "coef_": Array, "n_channels_": int}
_LEARNT = _INPUT | _COMPRESSED | {
    "members_": list[Member], "feature_importances_": Array, "best_score_": float,
    "cv_predictions_": Array, "n_candidates_": int, "n_splits_": int, "n_search_samples_": int,
    "shape_fit_": tuple[int, ...],
}  # fmt: skip
_STRUCTURED = _LEARNT | {
    "machine_": StructuredMachine | None,
    "telling_": Array,
    "fold_values_": Array | None,
}
_JOINT = {"centres_": Array, "units_": Array, "sigmoids_": Array}
_JOINT_SERIES = {k: v for k, v in _SERIES.items() if k not in ("n_support_", "dual_coef_")}
_ONE_CLASS = _SVM | {"offset_": Array, "prob_density_marks_": NotRequired[Array]}
_SHARPNESS = {"sharpness_": Real}
_PREPARATION = {"steps_": list[Step], "notes_": list[str], "scaling_": str}

ESTIMATORS = {
    "SVC": _from_signature(SVC, _SVM | _LABELS, check_svm),
    "NuSVC": _from_signature(NuSVC, _SVM | _LABELS, check_svm),
    "SVR": _from_signature(SVR, _SVM, check_svm),
    "NuSVR": _from_signature(NuSVR, _SVM, check_svm),
    "OneClassSVM": _from_signature(OneClassSVM, _ONE_CLASS, check_svm),
    "TunedSVC": _from_signature(TunedSVC, _SEARCH | {"classes_": Array}, check_search),
    "TunedSVR": _from_signature(TunedSVR, _SEARCH, check_search),
    "SeriesSVC": _from_signature(SeriesSVC, _SERIES | _LABELS | _SHARPNESS, check_series),
    "SeriesSVR": _from_signature(SeriesSVR, _SERIES, check_series),
    "AutoSVC": _from_signature(AutoSVC, _LEARNT | _LABELS | _SHARPNESS, check_learnt),
    "AutoSVR": _from_signature(AutoSVR, _LEARNT, check_learnt),
    "StructuredSVC": _from_signature(
        StructuredSVC, _STRUCTURED | _LABELS | _SHARPNESS, check_structured
    ),
    "SeriesJointSVM": _from_signature(SeriesJointSVM, _JOINT_SERIES, check_series),
    "JointSVM": _from_signature(JointSVM, _LEARNT | _JOINT, check_joint),
    "StructuredJointSVM": _from_signature(StructuredJointSVM, _STRUCTURED | _JOINT, check_joint),
    "StructuredSVR": _from_signature(StructuredSVR, _STRUCTURED, check_structured),
}

# In memory a Model may hold any estimator, but in a file only one of ours.
_ESTIMATOR = tuple(record.kind for record in ESTIMATORS.values())
JOINT_ESTIMATORS = JointSVM, SeriesJointSVM, OneEach
MODELS = ESTIMATORS | {
    "Model": _from_fields(Model, {"estimator": _ESTIMATOR, "layout": Layout | None}, check_model),
    "JointModel": _from_fields(
        JointModel, {"estimator": JOINT_ESTIMATORS, "layout": Layout}, check_joint_model
    ),
}

_ENCODERS = {
    kind.__name__: _from_fields(kind) for kind in ENCODERS if not issubclass(kind, Dropped)
}

_SEVERAL = {"classes": NoneType, "names": list[str]}

RECORDS = {
    **MODELS,
    **_ENCODERS,
    "Words": _from_fields(Words),
    "Pretrained": _from_fields(Pretrained),
    "Layout": _from_fields(Layout),
    "Windows": _from_fields(Windows),
    "Column": _from_fields(Column),
    "Preparation": _from_signature(Preparation, _PREPARATION, check_steps),
    "Channel": _from_fields(Channel),
    "SeriesRows": _from_fields(SeriesRows),
    "Flattening": _from_fields(Flattening),
    "SparseRows": _from_fields(SparseRows),
    "SparseScaling": _from_fields(SparseScaling),
    "Table": _from_fields(Table),
    "Spectra": _from_fields(Spectra),
    "SeriesKernel": _from_fields(Kernel),
    "Units": _from_fields(Units),
    "Part": _from_fields(Part),
    "Filters": _from_fields(Filters),
    "Quantiles": _from_fields(Quantiles),
    "Kept": _from_fields(Kept),
    "Selection": _from_fields(Selection),
    "Cutoff": _from_fields(Cutoff),
    "Errors": _from_fields(Errors),
    "Compression": _from_fields(Compression),
    "Familiar": _from_fields(Familiar),
    "OneEach": _from_fields(OneEach, {"estimators": list}),
    "SeveralQuantities": _from_fields(SeveralQuantities, _SEVERAL),
    "Labels": _from_fields(Labels, _SEVERAL),
    "RidgeMachine": _from_fields(RidgeMachine),
    "Member": _from_fields(Member),
    "Scaling": _from_fields(Scaling),
    "Stretch": _from_fields(Stretch),
    "Columns": _from_fields(Columns),
    "Levels": _from_fields(Levels),
    "Means": _from_fields(Means),
    "Curves": _from_fields(Curves),
    "Patchwork": _from_fields(Patchwork),
    "Patch": _from_fields(Patch),
    "StructuredMachine": _from_fields(StructuredMachine),
    "SolvedPart": _from_fields(SolvedPart),
    "Component": _from_fields(Component),
    "Distance": _from_fields(Distance),
    "Coordinates": _from_fields(Coordinates),
    "MinMax": _from_fields(MinMax),
    "WeightedDegree": _from_fields(WeightedDegree),
    "GappedKmers": _from_fields(GappedKmers),
    "Folds": _from_signature(Folds),
    "ForwardFolds": _from_fields(ForwardFolds),
    "ScorerOfClass": _from_fields(ScorerOfClass),
    "NotSaved": _from_fields(NotSaved),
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
