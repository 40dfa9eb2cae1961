"""The ways to make a model. A new one is a subclass of `Method`, and an entry in METHODS.

Those that `compare` alone runs are in `rivals`.
"""

import re
from typing import Any

from widemargin.io import Dataset
from widemargin.methods.auto import LearntKernel
from widemargin.methods.base import Method
from widemargin.methods.each import EachAlone, OneEach
from widemargin.methods.series import SeriesKernel
from widemargin.methods.structured import StructuredKernel, structured_in
from widemargin.methods.svm import KernelSVM
from widemargin.options import Options
from widemargin.options.catalogue import Parameters
from widemargin.options.checks import chosen
from widemargin.targets import Target
from widemargin.text import option

METHODS: list[Method] = [KernelSVM(), SeriesKernel(), StructuredKernel(), LearntKernel()]

# As the UEA archive names the columns of a table that holds one channel of its series.
_POINT_OF_A_CHANNEL = re.compile(r"channel_\d+_\d+")


def kernels_named(value: Any) -> list[str] | None:
    """The kernels that the option `kernel` asks for, if it was given. They share one method."""
    if value is None:
        return None
    known = [kernel for method in METHODS for kernel in method.kernels]
    typed = value if isinstance(value, list | tuple) and value else str(value).split(",")
    kernels = list(dict.fromkeys(chosen("kernel", kernel, known) for kernel in typed))
    for kernel in kernels:
        if len(kernels) > 1 and len(method_of_kernel(kernel).kernels) == 1:
            raise ValueError(f"{option('kernel', kernel)} cannot be searched beside other kernels")
    return kernels


def kernels_for(data: Dataset, target: Target, options: Options) -> list[str]:
    """Tables get the learnt kernel and series their own, unless only a plain SVM will do."""
    if options.kernel in (["auto"], ["structured"]):
        return ["series" if data.is_series else _learnt_kernel(data, options)]
    if options.kernel:
        return options.kernel
    if data.is_series:
        is_plain = options.gamma or options.nu
        return [
            "rbf" if is_plain or target.estimator_type not in SeriesKernel.estimators else "series"
        ]
    is_plain = options.given(Parameters).keys() - {"probability", "class_weight"}
    if is_plain or target.estimator_type not in LearntKernel.estimators:
        return ["rbf"]
    return [_learnt_kernel(data, options)]


def _learnt_kernel(data: Dataset, options: Options) -> str:
    """Each fold that selects its own columns has other features, which no one kernel would fit."""
    return "structured" if not options.select and structured_in(data, options.ignore) else "auto"


def kernels_to_compare(data: Dataset, target: Target, options: Options) -> list[str]:
    """Those of the SVM that rivals are tested against. Like them, it takes series as flat rows."""
    names = data.feature_names
    is_one_channel = names and all(_POINT_OF_A_CHANNEL.fullmatch(name) for name in names)
    if data.is_series and options.kernel == ["auto"]:
        return ["rbf"]
    if options.kernel is None and (data.is_series or is_one_channel):
        return ["rbf"]
    return kernels_for(data, target, options)


def kernels_to_train(data: Dataset, target: Target, options: Options) -> list[str]:
    """The option `folds` of `train` is that of the plain search, and so asks for it."""
    if options.folds and not (options.kernel or data.is_series):
        return ["rbf"]
    return kernels_for(data, target, options)


def method_of_kernel(kernel: str) -> Method:
    return next(method for method in METHODS if kernel in method.kernels)


def method_of_estimator(estimator: Any) -> Method:
    """The method that makes such an estimator. A search is judged by the SVM that it chose.

    Another library's estimator gets the answers that all methods share.
    """
    if isinstance(estimator, OneEach):
        return EachAlone(method_of_estimator(estimator.fitted[0]))
    svm = getattr(estimator, "best_estimator_", estimator)
    return next((method for method in METHODS if method.made(svm)), Method())
