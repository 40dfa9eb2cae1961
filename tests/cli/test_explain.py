from sklearn.datasets import load_iris

from widemargin import explain


def test_the_ranking_is_printed_and_is_the_functions(run, people):
    run("train train.csv -o m --kernel rbf")
    assert run("explain m test.csv").lines[3].split()[0] == "height"
    outcome, ranking = run("explain m train.csv --json"), explain("m", "train.csv")
    assert outcome.json == ranking.attrs | {"ranking": ranking.to_dict("records")}
    assert "note: these are the training rows" in outcome.err
    assert not run("explain m train.csv --json --no-refit").json["refit"]


def test_groups_may_be_a_column_that_the_model_does_not_use(run, people):
    run("train train.csv -o m --ignore town -C 1")
    spreads = [
        run("explain m test.csv --json", flags).json["ranking"][0]["spread"]
        for flags in ("", "--groups town")
    ]
    assert spreads[0] != spreads[1]
    assert "no column 'farm'" in run("explain m test.csv --groups farm").error


def test_a_model_of_libsvms_is_taken_as_it_is(run):
    load_iris(as_frame=True).frame.to_csv("iris.csv", index=False)  # LIBSVM numbers its classes
    run("train iris.csv -o m --no-scale -C 1 --gamma 0.5")
    run("export m libsvm.model")
    assert "does not record C" in run("explain libsvm.model iris.csv --refit").error
    outcome = run("explain libsvm.model iris.csv --json")
    assert outcome.json["ranking"][0]["name"] == "feature 3"
    assert "taken to be new" in outcome.err
