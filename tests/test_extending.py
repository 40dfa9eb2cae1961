"""A target, a method and a splitter are each one class and one entry, as CONTRIBUTING.md says."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.model_selection import KFold

from widemargin import SVR, NuSVR, compare, evaluate, methods, targets, train
from widemargin.commands import experiment
from widemargin.methods.base import Method
from widemargin.splitters import Splitter
from widemargin.targets.quantity import Quantity

X = np.random.default_rng(0).normal(size=(60, 2))
Y = X[:, 0] + np.sin(X[:, 1])


class Percentage(Quantity):
    """Labels such as "12%"."""

    task = "percentage"

    @classmethod
    def recognises(cls, y):
        return all(str(label).endswith("%") for label in y)

    @classmethod
    def encode(cls, data, notes, inferred):
        return replace(data, y=np.array([float(label[:-1]) / 100 for label in data.y]))

    def metrics(self, truth, classes):
        return ["mae"]


def test_a_target(monkeypatch):
    monkeypatch.setattr(targets, "TARGETS", {"percentage": Percentage} | targets.TARGETS)
    monkeypatch.setitem(methods.KernelSVM.estimators, "percentage", SVR)
    labels = [f"{100 * value:.0f}%" for value in Y]
    result = evaluate(X, labels, folds=3, C=10, gamma=0.3, epsilon=0.01)
    assert (result.metric, result.score < 0.3 < result.baseline) == ("mae", True)
    assert train(X, labels, C=10).predict(X) == pytest.approx(Y, abs=0.3)


class StiffLine(Method):
    name, title = "stiff_svm", "Stiff SVM"
    kernels = ("stiff",)
    estimators = {"regression": NuSVR}  # noqa: RUF012

    def fit(self, job):
        return NuSVR(kernel="linear", C=1e-3).fit(job.samples.X, job.samples.y)

    def parameters(self, svm):
        return {"kernel": "stiff"}


def test_a_method(monkeypatch):
    monkeypatch.setattr(methods, "METHODS", [StiffLine(), *methods.METHODS])
    assert "NuSVR, stiff kernel" in str(train(X, Y, kernel="stiff").training)
    assert "with the stiff kernel" in evaluate(X, Y, kernel="stiff", folds=2).method
    assert compare(X, Y, kernel="stiff", rivals=[], folds=2)["stiff_svm"].verdict == "worse"


@dataclass(frozen=True)
class InBlocks(Splitter):
    def folds(self, shuffled):
        return Blocks(shuffled.count)

    def describe(self, data, count, stratified):
        return f"{count} blocks of lines"


class Blocks(KFold):
    def split(self, X, y, groups):
        return super().split(y)


def test_a_splitter(monkeypatch):
    monkeypatch.setattr(experiment, "Splitter", InBlocks)
    result = evaluate(X, Y, folds=3, gamma=0.3, epsilon=0.1)
    assert (result.design, result.fold.tolist()) == ("3 blocks of lines", [*np.arange(60) // 20])
    assert isinstance(train(X, Y, gamma=0.3, epsilon=0.1).estimator.cv, Blocks)
