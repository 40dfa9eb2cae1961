"""The ways to make a model. A new one is a subclass of `Method`, and an entry in METHODS.

Those that `compare` alone runs are in `rivals`.
"""

from typing import Any

from widemargin.io import Dataset
from widemargin.methods.auto import LearntKernel
from widemargin.methods.base import Method
from widemargin.methods.series import SeriesKernel
from widemargin.methods.svm import KernelSVM
from widemargin.options import Options
from widemargin.options.checks import chosen
from widemargin.targets import Target
from widemargin.text import option

METHODS: list[Method] = [KernelSVM(), SeriesKernel(), LearntKernel()]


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
    """Series get their own kernel, unless the options are such as only flat rows have."""
    if data.is_series and options.kernel == ["auto"]:
        return ["series"]
    needs_flat_rows = (
        options.gamma or options.nu or target.estimator_type not in SeriesKernel.estimators
    )
    return options.kernel or ["series" if data.is_series and not needs_flat_rows else "rbf"]


def method_of_kernel(kernel: str) -> Method:
    return next(method for method in METHODS if kernel in method.kernels)


def method_of_estimator(estimator: Any) -> Method:
    """The method that makes such an estimator. A search is judged by the SVM that it chose.

    Another library's estimator gets the answers that all methods share.
    """
    svm = getattr(estimator, "best_estimator_", estimator)
    return next((method for method in METHODS if method.made(svm)), Method())
