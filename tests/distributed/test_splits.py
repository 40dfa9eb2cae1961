from sklearn.datasets import make_classification

from widemargin import compare, evaluate


def test_folds_and_permutations_on_the_cluster_give_what_they_give_here(client):
    X, y = make_classification(60, 5, random_state=0)
    options, address = (
        {"folds": 3, "gamma": 0.1, "C": 1, "permutations": 21},
        client.scheduler.address,
    )
    before = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
    there, here = evaluate(X, y, scheduler=address, **options), evaluate(X, y, **options)
    assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) >= before + 3 * 3
    assert (there.to_dict(), there.permuted.tolist()) == (here.to_dict(), here.permuted.tolist())
    there, here = (
        compare(X, y, kernel="rbf", folds=2, rivals="knn", scheduler=s) for s in (address, None)
    )
    assert [row.metrics for row in there.results] == [row.metrics for row in here.results]
