"""A target, a method and a splitter are each one class and one entry, as CONTRIBUTING.md says."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.linear_model import Lasso
from sklearn.model_selection import KFold

from widemargin import compare, evaluate, load, methods, save, targets, train
from widemargin.commands import experiment
from widemargin.methods.base import Method
from widemargin.splitters import Splitter
from widemargin.targets.quantity import Quantity

X = np.random.default_rng(0).normal(size=(60, 2))
Y = X[:, 0] + np.sin(X[:, 1])


class Percentage(Quantity):
    """Labels such as "pc:12"."""

    task = "percentage"

    @classmethod
    def recognises(cls, data):
        return all(str(label).startswith("pc:") for label in data.y)

    @classmethod
    def with_numbers(cls, data):
        return replace(data, y=np.array([float(label[3:]) / 100 for label in data.y]))

    def metrics(self, truth, classes):
        return ["mae"]


def test_a_target(monkeypatch, tmp_path):
    monkeypatch.setattr(targets, "TARGETS", {"percentage": Percentage} | targets.TARGETS)
    labels = [f"pc:{100 * value:.0f}" for value in Y]
    result = evaluate(X, labels, folds=3, C=10, gamma=0.3, epsilon=0.01)
    assert (result.metric, result.score < 0.3 < result.baseline) == ("mae", True)
    save(train(X[:40], labels[:40], test=(X[40:], labels[40:])), tmp_path / "model")
    model = load(tmp_path / "model")
    assert (model.task, train(X, Y, C=1).task) == ("percentage", "regression")
    assert model.predict(X[:40]) == pytest.approx(Y[:40], abs=0.3)
    assert compare(X, labels, kernel="rbf", rivals="ridge", folds=2)["ridge"].metric == "mae"


class StiffLine(Method):
    name, title = "stiff_line", "Stiff line"
    kernels = ("stiff",)
    estimators = {"regressor": Lasso}  # noqa: RUF012


def test_a_method(monkeypatch):
    monkeypatch.setattr(methods, "METHODS", [StiffLine(), *methods.METHODS])
    assert "Lasso, stiff kernel" in str(train(X, Y, kernel="stiff").training)
    assert "with the stiff kernel" in evaluate(X, Y, kernel="stiff", folds=2).method
    assert compare(X, Y, kernel="stiff", rivals=[], folds=2)["stiff_line"].verdict == "worse"


@dataclass(frozen=True)
class InBlocks(Splitter):
    def folds(self, shuffled, units):
        return KFold(shuffled.count)

    def describe(self, data, count, stratified):
        return f"{count} blocks of lines"


def test_a_splitter(monkeypatch):
    monkeypatch.setattr(experiment, "Splitter", InBlocks)
    result = evaluate(X, Y, folds=3, gamma=0.3, epsilon=0.1)
    assert (result.design, result.fold.tolist()) == ("3 blocks of lines", [*np.arange(60) // 20])
    assert isinstance(train(X, Y, gamma=0.3, epsilon=0.1).estimator.cv, KFold)
