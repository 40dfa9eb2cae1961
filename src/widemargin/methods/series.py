"""An SVM on the kernel for time series and spectra. Nothing is searched."""

from collections.abc import Mapping
from typing import Any, ClassVar

from widemargin.io import Dataset, Layout
from widemargin.methods.base import Method
from widemargin.options import Options
from widemargin.preparation import Preparation
from widemargin.series import SeriesSVC, SeriesSVR
from widemargin.series.joint import SeriesJointSVM
from widemargin.targets import Target
from widemargin.text import option


class SeriesKernel(Method):
    name, title = "series_svm", "Series SVM"
    kernels = ("series",)
    estimators: ClassVar[Mapping[str, type]] = {
        "classifier": SeriesSVC,
        "regressor": SeriesSVR,
    }
    joint_estimator = SeriesJointSVM
    own_tuning = "The series SVM has its standard settings."

    def estimator(self, target: Target, options: Options) -> Any:
        estimator = super().estimator(target, options)
        if target.names and estimator.labels:
            estimator.set_params(C=SeriesSVC.C)
        return estimator

    def check(self, target: Target, options: Options) -> None:
        super().check(target, options)
        if options.select:
            raise ValueError(
                f"the series kernel takes whole series: for {option('select')}, use "
                f"{option('kernel', 'rbf')}"
            )

    def with_probabilities(self, options: Options) -> Options:
        """It always has them. Calibrating them would move the line between weighted classes."""
        return options

    def preparation(self, data: Dataset, options: Options) -> Preparation:
        return super().preparation(data, options).set_params(series=True)

    def layout(self, svm: Any) -> Layout:
        return Layout("ts", is_series=True)

    def parameters(self, svm: Any) -> dict[str, Any]:
        values = svm.get_params()
        values["epsilon"] = None if values.get("labels") else values.get("epsilon")
        given = [name for name in ("C", "epsilon", "class_weight") if values.get(name) is not None]
        return {"kernel": "series"} | {name: values[name] for name in given}

    def size(self, svm: Any) -> tuple[int | None, int | None]:
        return None, None
