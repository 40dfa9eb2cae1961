import io
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_blobs, make_circles
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

from widemargin import (
    SVC,
    SVR,
    OneClassSVM,
    SeriesSVC,
    TunedSVC,
    TunedSVR,
    compare,
    evaluate,
    load,
    plot,
    read,
    train,
)
from widemargin.cli import main
from widemargin.plot.lifting import _section

HOSTILE = np.array(["$\\frac{a$", "_<b>&", "\\$x^2\\$"])


@pytest.fixture
def ax():
    return Figure().add_subplot()


def layer(ax, label):
    return next(artist for artist in ax.collections if artist.get_label() == label)


def as_set(points):
    return {tuple(point) for point in np.round(np.asarray(points), 6)}


def texts(ax):
    """Every piece of text as it is finally drawn."""
    svg = io.BytesIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    return {node.text for node in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")}


def test_a_linear_boundary_its_margins_and_slack_are_where_the_formula_puts_them(ax):
    X, y = make_blobs(60, centers=2, cluster_std=1.2, random_state=0)
    model = SVC(kernel="linear").fit(X, y)
    assert plot.boundary(model, X, y, ax) is ax

    lines = [c for c in ax.collections if isinstance(c, ContourSet) and not c.filled]
    assert sorted(line.levels[0] for line in lines) == [-1, 0, 1]
    for line in lines:
        on_it = model.decision_function(np.vstack(line.allsegs[0]))
        np.testing.assert_allclose(on_it, line.levels[0], atol=1e-6)
    assert as_set(layer(ax, "support vector").get_offsets()) == as_set(model.support_vectors_)

    slack = 1 - (2 * y - 1) * model.decision_function(X)
    lengths = [np.linalg.norm(end - start) for start, end in layer(ax, "slack").get_segments()]
    expected = np.sort(slack[slack > 0.01]) / np.linalg.norm(model.coef_)
    assert len(expected) > 3
    np.testing.assert_allclose(np.sort(lengths), expected, atol=0.02)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("width", [1, 5])
def test_other_widths_are_drawn_along_the_decision_function(ax, form, width):
    X, y = make_blobs(40, width, centers=2, cluster_std=4, random_state=0)
    model = SVC().fit(form(X), y)
    plot.boundary(model, form(X), y, ax)
    drawn = ax.collections[0].get_offsets()[:, 0]
    np.testing.assert_allclose(np.sort(drawn), np.sort(model.decision_function(form(X))))
    assert ("projection" in ax.get_title("left")) == (width > 1)


def test_identical_rows_of_very_wide_sparse_data_are_drawn_at_one_point(ax):
    X, y = sparse.csr_matrix((np.ones(6), [99_999] * 6, range(7))), np.arange(6) % 3
    plot.boundary(SVC().fit(X, y), X, y, ax)
    assert as_set(layer(ax, "misclassified").get_offsets()) == {(0, 0)}


def test_many_classes_are_projected_and_say_so(ax):
    X, y = load_iris(return_X_y=True, as_frame=True)
    model = make_pipeline(StandardScaler(), SVC()).fit(X, y)
    plot.boundary(model, X, y, ax)
    assert "projection of 4 features" in ax.get_title("left")
    assert "92% of variance" in ax.get_xlabel()
    assert len(layer(ax, "misclassified").get_offsets()) == np.sum(model.predict(X) != y)
    assert len(layer(ax, "support vector").get_offsets()) == len(model[-1].support_)


def test_a_one_class_model_and_a_sample_of_many_cases(ax):
    X = np.random.default_rng(0).normal(size=(1600, 2))
    plot.boundary(OneClassSVM(nu=0.02).fit(X), X, ax=ax)
    assert {"inlier", "outlier", "A sample of 1,500 of the 1,600 cases"} <= texts(ax)


def test_the_lift_puts_the_plane_between_the_rings():
    X, y = make_circles(60, noise=0.03, factor=0.3, random_state=0)
    space = plot.lift(X, y, Figure().add_subplot(projection="3d"))
    _, _, below, above = space.collections
    assert len(as_set(below.get_facecolor())) == len(as_set(above.get_facecolor())) == 1
    assert len(below.get_offsets()) == len(above.get_offsets()) == 30
    assert "boundary" in texts(space)


def test_a_diagonal_plane_cuts_a_cube_in_a_regular_hexagon():
    corners = _section(np.ones(3), 0, -np.ones(3), np.ones(3))
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1)
    np.testing.assert_allclose(sides, [np.sqrt(2)] * 6)


@pytest.fixture(scope="module")
def search():
    return TunedSVC(Cs=[0.1, 1, 10], gammas=[0.01, 1], cv=3).fit(*load_iris(return_X_y=True))


def test_the_map_holds_each_cell_and_outlines_the_best(ax, search):
    plot.grid(search, ax)
    image = ax.images[0].get_array()
    cells = zip(search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True)
    for params, score in cells:
        assert image[[0.01, 1].index(params["gamma"]), [0.1, 1, 10].index(params["C"])] == score
    column, row = np.add(ax.patches[0].get_xy(), 0.5).astype(int)
    assert image[row, column] == search.best_score_


def test_the_curves_against_C_are_at_the_chosen_gamma(ax, search):
    plot.against_C(search, ax)
    results = pd.DataFrame(search.cv_results_)
    chosen = results[results["param_gamma"] == search.best_params_["gamma"]].sort_values("param_C")
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), chosen["mean_test_score"])
    np.testing.assert_array_equal(ax.figure.axes[1].lines[0].get_ydata(), chosen["mean_n_support"])


def test_other_searches_can_be_mapped(ax):
    X, y = load_iris(return_X_y=True)
    cells = {"svc__C": [1, 2], "svc__gamma": [0.1, 1]}
    for search in (
        GridSearchCV(make_pipeline(SVC()), cells, cv=2),
        TunedSVR(Cs=[1, 2], gammas=[0.1, 1], epsilons=[0.1, 0.3], cv=2),
    ):
        image = plot.grid(search.fit(X, y), ax).images[-1].get_array()
        assert image.shape == (2, 2)
        assert image.max() == search.best_score_


def test_the_confusion_matrix_is_scikit_learns(ax):
    true, predicted = np.random.default_rng(0).choice(["a", "b", "c"], (2, 40))
    counts = np.zeros((3, 3))
    for entry in plot.confusion(true, predicted, ax).texts:
        counts[entry.get_position()[::-1]] = int(entry.get_text())
    np.testing.assert_array_equal(counts, confusion_matrix(true, predicted))


def test_the_comparison_shows_each_interval_best_first(ax):
    X, y = make_circles(80, noise=0.05, factor=0.4, random_state=0)
    result = compare(X[:40], y[:40], test=(X[40:], y[40:]), kernel="rbf", rivals=["logistic"])
    plot.comparison(result, ax)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [r.title for r in result.results]
    for bar, row in zip(ax.collections, result.results, strict=True):
        np.testing.assert_allclose(bar.get_segments()[0][:, 0] / 100, row.interval)


def test_series_of_unequal_length_with_gaps_keep_to_their_bands(ax):
    X = [np.array([[9.0] * n, [np.nan, *range(n - 1)]]) for n in (5, 6, 7)]
    plot.series(X, ["b", "a", "b"], ax, channel=1)
    drawn = {len(line.get_ydata()): line.get_ydata() for line in ax.lines}
    assert [round(np.nanmean(drawn[n])) for n in (5, 6, 7)] == [-1, 0, -1]
    assert np.isnan(drawn[5][0])
    assert np.all(np.diff(drawn[7][1:]) > 0)


def test_labels_and_names_are_drawn_letter_for_letter():
    X, codes = make_blobs(30, random_state=0)
    X, y = pd.DataFrame(X, columns=["$a_b_c$", "<i>\x1b"]), HOSTILE[codes]
    boundary, confusion, series = (Figure().add_subplot() for _ in range(3))
    assert {*HOSTILE, "$a_b_c$", "<i> "} <= texts(plot.boundary(SVC().fit(X, y), X, y, boundary))
    assert {*HOSTILE} <= texts(plot.confusion(y, y, confusion))
    assert {*HOSTILE} <= texts(plot.series(X, y, series))


def test_without_axes_a_new_figure_is_made():
    from matplotlib import pyplot

    ax = plot.predictions([1, 2, 3], [1.5, 2, 2.5])
    assert ax.figure is pyplot.gcf()
    assert as_set(ax.collections[0].get_offsets()) == {(1, 1.5), (2, 2), (3, 2.5)}
    pyplot.close(ax.figure)


def test_what_cannot_be_drawn_is_refused_with_its_cause(ax):
    X, y = load_iris(return_X_y=True)
    linear = TunedSVC(Cs=[1, 2], kernel="linear", cv=2).fit(X, y)
    for draw, message in [
        (lambda: plot.boundary(SVR().fit(X, y), X, y, ax), "regression has no boundary"),
        (lambda: plot.boundary(linear, X, y + 1, ax), "not a class of the model"),
        (lambda: plot.boundary(SVC(), X, y, ax), "not fitted"),
        (lambda: plot.lift(X, y), "two features and two classes"),
        (lambda: plot.lift(X[:100, :2], y[:100], ax), 'projection="3d"'),
        (lambda: plot.grid(linear, ax), "no value of gamma"),
        (lambda: plot.against_C(SVC(), ax), "fitted search"),
        (lambda: plot.confusion(y, y[1:], ax), "one value for each"),
        (lambda: plot.series(X, y, ax, channel=1), "channel must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            draw()


@pytest.mark.parametrize("scaled", [False, True])
def test_support_vectors_are_ringed_only_in_the_training_data(scaled):
    X, y = make_circles(40, noise=0.1, random_state=0)
    model = (make_pipeline(StandardScaler(), SVC()) if scaled else SVC()).fit(X[:20], y[:20])
    for rows, ringed in (slice(20), True), (slice(20, 40), False):
        ax = plot.boundary(model, X[rows], y[rows], Figure().add_subplot())
        assert ("support vector" in [artist.get_label() for artist in ax.collections]) == ringed


def test_a_pipeline_that_encodes_columns_is_drawn_as_its_svm_sees_them(ax):
    X = pd.DataFrame({"size": np.arange(12.0), "kind": list("abb") * 4})
    encode = make_column_transformer((OrdinalEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(encode, SVC()).fit(X, X["size"] > 5)
    plot.boundary(model, X, X["size"] > 5, ax)
    assert as_set(layer(ax, "support vector").get_offsets()) == as_set(model[-1].support_vectors_)


def test_a_search_is_found_in_a_pipeline_and_among_several_metrics(ax):
    X, y = make_circles(40, noise=0.1, random_state=0)
    cells = {"C": [1, 9], "gamma": [1, 9]}
    search = GridSearchCV(SVC(), cells, cv=2, scoring=["accuracy", "recall"], refit="recall")
    plot.grid(make_pipeline(StandardScaler(), search).fit(X, y), ax)
    expected = search.cv_results_["mean_test_recall"].reshape(2, 2).T
    np.testing.assert_array_equal(ax.images[0].get_array(), expected)
    assert "Cross-validated recall" in texts(ax)


@pytest.mark.parametrize("hold", [tuple, pd.Series, sparse.csr_array])
def test_series_are_drawn_however_they_are_held(hold, ax):
    plot.series(hold([np.arange(5.0), np.ones(5)]), ax=ax)
    assert [len(line.get_ydata()) for line in ax.lines] == [5, 5]


def test_a_series_model_has_no_boundary():
    X = np.arange(24.0).reshape(4, 2, 3)
    with pytest.raises(ValueError, match=r"use plot\.series"):
        plot.boundary(SeriesSVC().fit(X, [0, 0, 1, 1]), X)


def test_a_model_of_the_command_is_drawn_on_its_prepared_rows(ax, tmp_path):
    X, y = make_circles(40, noise=0.1, random_state=0)
    pd.DataFrame({"across": 100 * X[:, 0], "up": X[:, 1], "y": y}).to_csv(
        tmp_path / "data.csv", index=False
    )
    assert (
        main(["train", str(tmp_path / "data.csv"), "--folds=2", "-o", str(tmp_path / "model")]) == 0
    )
    model, data = load(tmp_path / "model"), read(tmp_path / "data.csv")
    plot.boundary(model, data.X, data.y, ax)
    assert ax.get_xlabel() == "across"
    assert as_set(layer(ax, "support vector").get_offsets()) == as_set(model.svm.support_vectors_)
    assert "Chosen" in plot.grid(model, Figure().add_subplot()).get_title("left")


def test_no_column_of_a_learnt_kernel_swamps_the_principal_plane_by_its_units(ax):
    X, y = np.random.default_rng(0).normal(size=(30, 3)) * [1, 1, 1000], np.arange(30) % 3
    plot.boundary(train(X, y), X, y, ax)
    assert "100%" not in ax.get_xlabel()


def test_the_plots_can_be_imported_as_a_module():
    from widemargin.plot import confusion

    assert confusion is plot.confusion


def test_a_calibration_curve_has_no_point_of_a_few_cases():
    result = evaluate("sample:breast_cancer", kernel="linear", C=0.1, folds=2)
    given = np.sort(result.held_out.strengths[:, 1])
    assert np.histogram(given, 10, (0, 1))[0].min() < 10
    probabilities, shares = plot.calibration(result).lines[-1].get_data()
    assert len(shares) > 2
    assert np.all(np.diff(shares) > 0)
    assert np.abs(shares - probabilities).max() < 0.15
