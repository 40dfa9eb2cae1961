"""A log is cut as a plain loop would cut it, whole or in chunks."""

import numpy as np
import pandas as pd
import pytest
from reading import read_text, write

from widemargin.io import DataError, read, read_chunks, source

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
    slower = read(log.assign(t=log["t"] * 1.4), like=layout)
    assert "0.35 apart, and in training 0.25" in str(slower.notes)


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
