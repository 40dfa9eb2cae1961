import base64
from contextvars import copy_context
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.datasets import make_blobs

from widemargin import SVR, certify, compare, evaluate, explain, train
from widemargin.report.pages import (
    comparison_page,
    evaluation_page,
    explanation_page,
    training_page,
)
from widemargin.report.sections import certificate_section
from widemargin.text import on_command_line

HOSTILE = ["<script>f()</script>", "$\\frac{a$ 猫 &amp;"]
OF_CLASSES = ["Held-out predictions", "ROC curve", "Calibration", "Importance"]


class Page(HTMLParser):
    """A page's tags, its text, its links, and the text of each figure."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.links, self.figures = set(), [], [], {}
        self.feed(html.decode())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            self.figures[attributes["alt"]] = [node.text for node in svg.findall(".//{*}text")]

    def handle_data(self, text):
        self.texts.append(text.strip())


def test_a_comparison_page_is_self_contained_and_users_words_stay_text(tmp_path, monkeypatch):
    X, codes = make_blobs(40, centers=2, random_state=0)
    lines = [f"{a},{b},{HOSTILE[code]}" for (a, b), code in zip(X, codes, strict=True)]
    path = tmp_path / "data.csv"
    path.write_text("\n".join(["x<u>,$y$,{{ 7*7 }}", *lines]), encoding="utf-8")
    monkeypatch.setattr("sys.argv", ["widemargin", "compare", "<b>my data.csv"])
    result = compare(path, kernel="rbf", folds=2, rivals=["knn"])
    command_line = copy_context()
    command_line.run(on_command_line.set, True)
    page = Page(command_line.run(comparison_page, result))

    assert not page.tags & {"script", "u", "b"}
    assert all(link.startswith("data:") for link in page.links)
    assert {*HOSTILE, "x<u>", "{{ 7*7 }}", result.conclusion, result.method} <= {*page.texts}
    assert f"{result['knn'].accuracy:.2%}" in page.texts
    assert "widemargin compare '<b>my data.csv'" in page.texts
    assert any(f"scikit-learn {sklearn.__version__}" in text for text in page.texts)
    assert {*HOSTILE, "x<u>", "$y$"} <= {*page.figures["The boundary"]}
    assert len(page.figures) == 7


def test_a_training_page_has_the_facts_the_search_and_the_certificate():
    X, y = make_blobs(60, 3, cluster_std=3, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(**{"<s>": ["a", "b"] * 30})
    y = np.array(["<i>", "<q>", "c"])[y]
    model = train(table[:40], y[:40], test=(table[40:], y[40:]), folds=2)
    page = Page(training_page(model))

    assert not page.tags & {"i", "q", "s"}
    assert {"<i>, <q>, c", "Categories, one indicator each: <s>"} <= {*page.texts}
    for problem in certify(model.svm, model.preparation.transform(table[:40]), y[:40]).problems:
        assert {problem.name, f"{problem.primal:,.6g}"} <= {*page.texts}
    correct = np.sum(model.predict(table[40:]) == y[40:])
    assert f"{correct} of 20 correct" in page.figures["Predictions on the test data"]
    assert {"The search over C and gamma", "The boundary"} <= {*page.figures}


@pytest.mark.parametrize(
    ("options", "figures"),
    [
        ({"task": "one-class"}, ["The boundary"]),
        ({"C": np.inf, "gamma": "scale"}, [*OF_CLASSES, "The boundary"]),
        (
            {"task": "regression", "epsilon": 0.1, "kernel": "linear", "folds": 2},
            ["Held-out predictions", "Importance", "Score and support vectors against C"],
        ),
    ],
)
def test_each_kind_of_model_gets_the_figures_that_apply(options, figures):
    X, y = make_blobs(30, 3, centers=2, random_state=0)
    page = Page(training_page(train(X, y, **options)))
    assert list(page.figures) == figures
    assert "Certificate" in page.texts


def test_a_training_page_shows_held_out_predictions_and_not_the_models_memory():
    X, y = np.random.default_rng(0).normal(size=(40, 5)), np.arange(40) % 2
    model, result = (function(X, y, C=100, gamma=1) for function in (train, evaluate))
    page = Page(training_page(model))
    assert model.score(X, y) == 1
    assert f"{round(40 * result.score)} of 40 correct" in page.figures["Held-out predictions"]
    assert {result.conclusion, result.method} <= {*page.texts}
    assert result.conclusion.endswith("which this does not clearly beat.")


def test_an_evaluation_page_opens_with_score_and_leak_ends_with_methods_and_keeps_text():
    rng, unit = np.random.default_rng(0), np.arange(80) // 4
    X, codes = rng.normal(size=(20, 3))[unit] + rng.normal(size=(80, 3)) / 50, unit % 2
    table = pd.DataFrame(X, columns=["x<u>", "$y$", "z"]).assign(**{"<b> id": unit})
    result = evaluate(table, np.array(HOSTILE)[codes], C=1, gamma=1, folds=2, select=2)
    page = Page(evaluation_page(result))
    texts = [text for text in page.texts if text]
    assert not page.tags & {"script", "u", "b"}
    at = texts.index(result.conclusion)
    assert result.leaks[0].startswith("rows with the same '<b> id' stay in one fold")
    assert texts[at + 1 : at + 4] == ["Beware.", f"R{result.leaks[0][1:]}.", "On unseen rows"]
    assert texts[-3:-1] == ["Methods", result.method]
    assert {*OF_CLASSES} <= {*page.figures}
    assert {*result.selected} <= {*texts}
    assert {*result.selected} & {*page.figures["Importance"]}


def test_a_spectrums_importance_is_drawn_against_its_wavelengths():
    rng, nm = np.random.default_rng(0), np.arange(1000, 1400, 4)
    amounts = rng.normal(size=(30, 4))
    X = amounts @ np.exp(-(((nm - np.array([[1050], [1150], [1250], [1350]])) / 30) ** 2))
    spectra = pd.DataFrame(X, columns=[*map(str, nm)])
    ranking = explain(train(spectra, amounts[:, 2], kernel="linear", C=1), spectra, amounts[:, 2])
    page = Page(explanation_page(ranking))
    assert {"Wavelength or band", "1250"} <= {*page.figures["Importance"]}
    assert ranking["name"][0] in page.texts


def test_rows_too_few_to_hold_out_still_get_a_page_that_says_so():
    page = Page(training_page(train([[0], [1]], ["a", "b"], C=1, gamma=1)))
    assert any(text.startswith("There is no score on unseen rows: too few") for text in page.texts)
    assert "The boundary" in page.figures


def test_a_comparison_of_regressions_has_a_page():
    X = np.random.default_rng(0).normal(size=(30, 2))
    page = Page(comparison_page(compare(X, X @ [1.5, 2], folds=2, rivals="ridge")))
    assert "R², with its 95% interval" in page.figures["The scores"]
    assert "Predicted value" in page.figures["Ridge regression, the best of the others"]


def test_a_series_model_shows_each_class_in_each_channel():
    rng, y = np.random.default_rng(0), np.array(["walk", "run"] * 3)
    X = [rng.normal(size=(2, length)) for length in range(20, 26)]
    page = Page(training_page(train(X, y)))
    assert {"walk", "run"} <= {*page.figures["The series of each class, channel 2 of 2"]}
    assert "20 to 25" in page.texts
    assert {"Channel 1", "Channel 2"} <= {*page.figures["Importance"]}


def test_a_regressions_certificate_counts_the_cases_outside_the_tube():
    X, y = np.arange(30.0)[:, None], np.arange(30.0)
    y[[5, 12, 20]] += 9
    table = certificate_section(SVR(kernel="linear").fit(X, y), X, y).tables[0]
    assert dict(zip(table.headings, table.rows[0], strict=True))["Outside it"] == "3"
