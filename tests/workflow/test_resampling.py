"""Each fold's model is the one that `train` makes of that fold's training rows."""

import numpy as np

from widemargin import read, text, train
from widemargin.engine.folds import Folds
from widemargin.workflow.options import Options
from widemargin.workflow.resampling import resample


def test_each_split_is_learnt_as_train_would_and_in_silence():
    data, heard = read("sample:wine").take(slice(0, None, 3)), []
    splits = list(Folds(2, stratified=True).split(data.X, data.y))
    options = Options(task="classification", kernel="rbf")
    token = text.note_listener.set(heard.append)
    values = resample(data, options, splits, lambda model, rows: model.decision_function(rows.X))
    text.note_listener.reset(token)
    assert not heard
    for (learnt, held_out), found in zip(splits, values, strict=True):
        expected = train(data.take(learnt)).decision_function(data.take(held_out).X)
        np.testing.assert_array_equal(found, expected)
