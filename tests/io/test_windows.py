"""A log is cut as a plain loop would cut it, whole or in chunks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reading import read_text, write

from widemargin.io import DataError, pace, read, read_chunks, source

CUT = {"window": 8, "time": "t", "groups": "who"}


@pytest.fixture
def log():
    """Two subjects' readings in turn, with changes of label, a lost reading and a restart."""
    random, row = np.random.default_rng(0), np.arange(400)
    time = (row // 2 + (row > 150) - 90 * (row > 330)) / 4
    columns = {"who": row % 2 + 1, "t": time, "x": random.random(400), "y": random.random(400)}
    return pd.DataFrame(columns).assign(act=np.where(row // 110 % 2, "run", "sit"))


def by_loop(log, size, step):
    found, runs = [], {}
    for row in log.itertuples():
        run = runs.setdefault(row.who, [])
        if run and (run[-1].act != row.act or row.t - run[-1].t != 0.25):
            run.clear()
        run.append(row)
        if len(run) >= size and (len(run) - size) % step == 0:
            values = [[r.x for r in run[-size:]], [r.y for r in run[-size:]]]
            found.append((values, row.act, str(row.who), run[-size].t))
    return found


def found_in(data):
    starts = data.origins["start"].astype(float)
    return list(zip(data.X.tolist(), data.y, data.groups, starts, strict=True))


@pytest.mark.parametrize("step", [1, 3, 8, 13])
def test_no_window_spans_groups_labels_or_gaps(tmp_path, monkeypatch, log, step):
    path = write(tmp_path, log.to_csv(index=False))
    data = read(path, step=step, **CUT)
    assert (found_in(data), data.feature_names) == (by_loop(log, 8, step), ["x", "y"])
    monkeypatch.setattr(source, "BLOCK", 200)
    chunks = list(read_chunks(path, like=data.layout))
    assert len(chunks) > 5
    assert [window for chunk in chunks for window in found_in(chunk)] == found_in(data)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M:%S.%f", "%H:%M:%S.%f"])
def test_the_time_may_be_dates_or_a_clock(log, spelling):
    moments = pd.Timestamp("2024-01-31 10:00") + pd.to_timedelta(log["t"], "s")
    data = read(log.assign(t=moments.dt.strftime(spelling)), **CUT)
    assert data.X.tolist() == [values for values, *_ in by_loop(log, 8, 8)]


def test_an_unsteady_clock_makes_no_gaps():
    steps = np.random.default_rng(0).uniform(5, 35, 200)
    steps[100] = 500
    log = pd.DataFrame({"t": steps.cumsum(), "x": np.sin(np.arange(200)), "act": "sit"})
    assert read(log, window=30, time="t").origins["reading"].tolist() == [0, 30, 60] * 2


def test_clocks_subjects_and_words_are_no_channels(log):
    data = read(
        log[:100:2].assign(hand="left").pipe(lambda f: f[[*f.columns[::-1]]]),
        window=5,
        target="act",
    )
    assert sorted(data.feature_names) == ["x", "y"]
    assert all(f"{name!r} is no channel" in str(data.notes) for name in ("t", "who", "hand"))
    assert data.origins["start"].tolist() == list(range(1, 50, 5))


def test_a_later_log_needs_only_its_channels(tmp_path, log):
    layout = read(log, **CUT).layout
    data = read_text(tmp_path, log[["y", "x"]][:20].to_csv(index=False), like=layout)
    assert (data.X.tolist(), data.y) == (
        [log[["x", "y"]][k : k + 8].T.values.tolist() for k in (0, 8)],
        None,
    )
    slower = read(log.assign(t=log["t"] * 1.2), like=layout)
    assert "0.3 apart, and in training 0.25" in str(slower.notes)


def test_what_cannot_be_cut_is_refused(log):
    with pytest.raises(DataError, match="window=100 fits nowhere: at most 55 rows"):
        read(log, **CUT | {"window": 100})
    with pytest.raises(DataError, match=r"at most 1 rows in turn have one label in 'x'.*target="):
        read(log, **CUT, target="x")
    with pytest.raises(DataError, match="runs backwards"):
        read(log[::-1], **CUT)
    with pytest.raises(DataError, match="must be numbers, times or dates"):
        read(log.assign(t="noon"), **CUT)
    with pytest.raises(ValueError, match="step needs window"):
        read(log, step=3)
    with pytest.raises(ValueError, match="window must be a whole number"):
        read(log, window=2.5)


WAVES = {"window": 50, "time": "t"}


def waves(hertz, seconds=40, lost=0.0, seed=0):
    time = np.arange(seconds * hertz + 1) / hertz
    log = pd.DataFrame({"t": time, "x": np.sin(3 * time), "act": "sit"})
    is_kept = np.random.default_rng(seed).random(len(log)) >= lost
    return log[is_kept | (time == 0) | (time == seconds)]


@pytest.mark.parametrize("lost", [0, 0.02, 0.1])
@pytest.mark.parametrize("hertz", [25, 47, 50, 64, 100, 500])
def test_a_later_log_is_brought_to_the_pace_of_training(hertz, lost):
    training = read(waves(50), **WAVES)
    later = read(waves(hertz, lost=lost / (1 + 2 * (hertz < 30))), like=training.layout)
    assert_allclose(later.X, training.X, atol=0.03)


def test_training_fills_in_a_few_lost_readings_and_stops_at_many():
    log = waves(50, lost=0.02)
    data = read(log[~log["t"].between(10, 10.19)], **WAVES)
    starts = data.origins["start"].astype(float).to_numpy()
    assert_allclose(starts, [*range(10), *np.arange(10.2, 39)], atol=0.021)
    assert_allclose(data.X[:10], read(waves(50), **WAVES).X[:10], atol=0.01)
    assert "filled in lost readings" in str(data.notes)


@pytest.mark.parametrize(
    "stamped",
    [
        np.floor,
        lambda t: t.round(1),
        lambda t: t.round(2),
        lambda t: t + np.random.default_rng(len(t)).uniform(0, t[1] / 2, len(t)),
        lambda t: t + 1.7e9,
    ],
    ids=["seconds", "tenths", "hundredths", "jitter", "epoch"],
)
def test_stamps_may_be_coarser_than_the_readings_or_unsteady(stamped):
    def log(hertz):
        return waves(hertz, 100).pipe(lambda f: f.assign(t=stamped(f["t"].to_numpy())))

    training = read(log(50), **WAVES)
    assert_array_equal(training.X.ravel(), log(50)["x"][:5000])
    assert_array_equal(read(log(50), like=training.layout).X, training.X)
    assert_allclose(read(log(200), like=training.layout).X[:2], training.X[:2], atol=0.15)


def test_each_subject_has_its_own_pace():
    rates = {"a": 100, "b": 50, "c": 25, "d": 50, "e": 10}
    log = pd.concat([waves(hertz).assign(who=who) for who, hertz in rates.items()])
    data = read(log, groups="who", **WAVES)
    assert list(data.groups) == list(np.repeat(list("abcd"), 40))
    assert_allclose(data.X, np.tile(read(waves(50), **WAVES).X, (4, 1, 1)), atol=0.003)
    assert "left out each group whose readings are 0.1 apart" in str(data.notes)


@pytest.mark.parametrize("hertz", [10, 100])
def test_no_window_is_cut_where_the_pace_has_changed(hertz):
    after = waves(hertz, 4)[1:]
    data = read(pd.concat([waves(50), after.assign(t=after["t"] + 40)]), **WAVES)
    assert (len(data), "change pace" in str(data.notes)) == (40, True)


def test_a_pace_that_cannot_be_converted_is_refused_unless_forced():
    training = read(waves(50), **WAVES)
    in_ms = waves(50).eval("t = t * 1000")
    for log, message in [
        (in_ms, "in 't' the readings are 20 apart, and in training 0.02.*another unit"),
        (waves(10), "0.1 apart.*too different"),
        (waves(25).eval("x = sin(60 * t)"), "0.04 apart.*too fast"),
    ]:
        with pytest.raises(DataError, match=message):
            read(log, like=training.layout)
        assert len(read(log, like=training.layout, force=True))
    assert_array_equal(read(in_ms, like=training.layout, force=True).X, training.X)


def test_a_model_that_saved_a_gap_takes_readings_as_they_come():
    log = waves(50).eval("t = t // 1")
    layout = read(log, **WAVES).layout
    old = replace(layout, windows=replace(layout.windows, interval=1.0, gap=1.5))
    assert_array_equal(read(log, like=old).X.ravel(), log["x"][:2000])


@pytest.mark.parametrize("seed", range(3))
def test_a_resampled_log_is_the_same_in_chunks(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    logs = [waves(random.integers(25, 120), 14, 0.03, who).assign(who=who) for who in range(3)]
    log = pd.concat(logs).sort_values("t").round(3)
    log = log[~log["t"].between(9, 9.5)].assign(act=lambda f: np.where(f["t"] > 5, "run", "sit"))
    path = write(tmp_path, log.to_csv(index=False))
    layout = read(waves(50).assign(who=0), groups="who", step=7, **WAVES).layout
    monkeypatch.setattr(pace, "ROWS_MEASURED", 1500)
    whole = found_in(read(path, like=layout))
    monkeypatch.setattr(source, "BLOCK", 1500)
    chunks = list(read_chunks(path, like=layout))
    assert min(len(chunks), len(whole) / 30) > 4
    assert [window for chunk in chunks for window in found_in(chunk)] == whole
