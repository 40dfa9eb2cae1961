"""Models and results in a notebook, and the pages that they write themselves."""

import pickle
import sys
from functools import cache
from html import escape
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import widemargin as wm
from widemargin import progress

NAME, LABEL = "<u>x</u>", "<script>a</script>"
FIXED = {"C": 1, "gamma": 0.5}
X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=[NAME, "b", "c"])
y = np.where(X[NAME] + X["b"] > 0, LABEL, "other")


@cache
def model():
    return wm.train(X, y, test=(X + 0.1, y), independent=True, **FIXED)


@cache
def evaluation():
    return wm.evaluate(X, y, folds=2, **FIXED)


def unpickled(subject):
    return pickle.loads(pickle.dumps(subject))


def certificate():
    return wm.certify(wm.SVC().fit(X, y), X, y)


# Each with a word that it must show, and whether it has a plot.
SUBJECTS = {
    "model": (lambda: unpickled(model()), NAME, True),
    "classifier": (lambda: unpickled(wm.Classifier(**FIXED).fit(X, y)), LABEL, True),
    "several": (lambda: unpickled(wm.train(X[["c"]], X[[NAME, "b"]], **FIXED)), NAME, False),
    "training": (lambda: model().training, LABEL, True),
    "evaluation": (lambda: unpickled(evaluation()), "Accuracy", True),
    "prediction": (lambda: wm.predict(model(), X, interval=0.5), LABEL, True),
    "ranking": (lambda: wm.explain(model(), X + 0.1, y), NAME, True),
    "certificate": (certificate, LABEL, False),
    "compression": (lambda: wm.compress(model(), X, vectors=3).compression, "3 after", False),
}


@pytest.mark.parametrize(("make", "word", "has_a_plot"), SUBJECTS.values(), ids=SUBJECTS)
def test_each_shows_itself_and_users_words_stay_text(make, word, has_a_plot, tmp_path):
    subject = make()
    subject.report(tmp_path / "page.html")
    card, page = subject._repr_html_(), (tmp_path / "page.html").read_text(encoding="utf-8")
    for html in card, page:
        assert escape(word) in html
        assert "<script" not in html
        assert "<u>" not in html
        assert ("<img" in html) == has_a_plot
    assert card.count("<img") <= 1
    assert "<pre>" not in page  # no command made it


def test_a_comparison_shows_its_table_and_plot():
    result = wm.compare(X, y, kernel="linear", rivals=["knn"], folds=2)
    assert f"{result['knn'].accuracy:.2%}" in result._repr_html_()
    assert result._repr_html_().count("<img") == 1


def test_what_still_has_its_rows_writes_the_page_of_the_command(tmp_path):
    for subject in model(), evaluation():
        subject.report(tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        assert all(f"<h2>{title}</h2>" in page for title in ["On unseen rows", "Certificate"])


def test_a_bare_estimator_has_a_page(tmp_path):
    wm.SVC(C=7).fit(X, y).report(tmp_path / "page.html")
    assert "C = 7" in (tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="not fitted"):
        wm.SVC().report(tmp_path / "page.html")


def test_a_classifier_shows_its_parameters_until_it_is_fitted():
    classifier = wm.Classifier(**FIXED)
    assert "gamma=0.5" in classifier._repr_html_()
    assert "Support vectors" in classifier.fit(X, y)._repr_mimebundle_()["text/html"]


def test_a_repr_says_what_it_is():
    fitted = wm.train({"age": [1, 2, 8, 9], "size": [*"ssTT"]}, target="size", **FIXED)
    assert repr(fitted) == "<Model: SVC for classification of size (T, s), from 1 column (age)>"
    assert repr(wm.predict(fitted, {"age": 1})).split() == ["prediction", "s"]
    assert "and 30 more" in repr(wm.predict(model(), X))


@pytest.fixture
def outputs(monkeypatch):
    """What a notebook would be sent."""
    sent = []

    def display(bundle, **_):
        sent.append(bundle["text/html"])
        return SimpleNamespace(update=display)

    shell = SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_UPDATES", 0)
    return sent


@pytest.mark.parametrize(
    "work", [lambda: wm.evaluate(X, y, folds=2, **FIXED), lambda: wm.TunedSVC(cv=2).fit(X, y)]
)
def test_long_work_has_one_bar_which_is_taken_away(work, outputs, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BEFORE_A_BAR", 0)
    work()
    assert outputs[0].startswith("<progress")
    assert outputs.index("") == len(outputs) - 1


def test_there_is_no_bar_for_short_work_or_in_a_terminal(outputs, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BEFORE_A_BAR", 1e6)
    wm.train(X, y, **FIXED)
    monkeypatch.setattr(progress, "SECONDS_BEFORE_A_BAR", 0)
    del sys.modules["IPython"].get_ipython().kernel
    wm.train(X, y, **FIXED)
    assert not outputs


def test_data_and_scores_say_what_they_hold(tmp_path):
    (tmp_path / "a.csv").write_text("age,town,size\n1,Ely,s\n2,Rye,T\n")
    first_line = repr(wm.read(tmp_path / "a.csv")).splitlines()[0]
    assert first_line == "<Dataset: 2 cases, 2 features (age, town), labelled by size>"
    assert "Confusion matrix" in repr(model().training.test)


def test_a_ranking_whose_columns_were_renamed_shows_as_a_frame():
    ranking = wm.explain(model(), X + 0.1, y, refit=False)
    ranking.columns = [name.title() for name in ranking]
    assert "<th>Importance</th>" in ranking._repr_html_()
    assert escape(NAME) in ranking._repr_html_()
