"""Kernels from version 1 of model files and pickles: dicts, which left their constants unsaid."""

from dataclasses import replace
from typing import Any

from widemargin.engine.pickling import Versioned
from widemargin.series.filters import Filters
from widemargin.series.kernel import Kernel, Part
from widemargin.series.quantiles import Quantiles
from widemargin.series.views import Units


class VersionedSeries(Versioned):
    def _upgrade(self, version: int) -> None:
        if version == 1 and "kernel_" in vars(self):
            vars(self)["kernel_"] = kernel_of_version_1(vars(self)["kernel_"])


def kernel_of_version_1(old: dict[str, Any]) -> Kernel:
    units = Units(**old["units"], farthest=1e9, flat=1e-12, near_length=0.05)
    parts = [Part(_transform(p["transform"], units.length), p["coding"]) for p in old["parts"]]
    return Kernel(units, parts)


def _transform(old: dict[str, Any], length: int) -> Filters | Quantiles:
    if old["kind"] == "contest":
        return replace(Filters(**old, group_size=8), kind="competing")
    if old["kind"] != "quantiles":
        return Filters(**old, group_size=1)
    lags = {"values": [], "slopes": [max(1, min(5, length // 4))], "bends": [1, 1], "spectrum": []}
    signal = old["signal"]
    return Quantiles(lags[signal][: length - 1], signal == "spectrum", old["intervals"])
