"""The real encoder, and what a model may fetch or open."""

import io
import shutil
import sys
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from widemargin import explain, load, save, train
from widemargin.preparation import pretrained
from widemargin.preparation.pretrained import FOLDER_VARIABLE, Pretrained

NAME = "sentence-transformers/all-MiniLM-L6-v2"
ANIMALS = "dog", "cat", "horse", "cow", "sheep", "goat", "lion", "wolf", "bear", "fox"
VEHICLES = "car", "bus", "truck", "train", "van", "taxi", "tram", "ship", "jeep", "plane"
TEXTS = [f"I saw a {word}" for word in (*ANIMALS, *VEHICLES)]
LABELS = ["animal"] * 10 + ["vehicle"] * 10
LATER = [f"I saw a {word}" for word in ("rabbit", "tiger", "motorcycle", "helicopter")]


@pytest.fixture(scope="module")
def model():
    return train(TEXTS, LABELS, encoder=NAME, independent=True)


@pytest.fixture
def _no_downloads(model, monkeypatch):
    def refuse(*arguments, **keywords):
        pytest.fail("something was downloaded")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    monkeypatch.setattr(pretrained, "_downloaded", refuse)


def encoder_of(model):
    return model.preparation.table.encoders[0].pretrained


def test_the_encoder_knows_words_that_training_lacked(model):
    assert model.predict(LATER).tolist() == ["animal"] * 2 + ["vehicle"] * 2


def test_the_encoding_is_that_of_sentence_transformers(model):
    """The cosines are those in the library's own example, at sbert.net/docs/quickstart.html."""
    said = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    rows = encoder_of(model).embed(said)
    assert_allclose(
        (rows @ rows.T)[np.triu_indices(3)], [1, 0.666, 0.1046, 1, 0.1411, 1], atol=1e-3
    )


@pytest.mark.usefixtures("_no_downloads")
def test_a_saved_model_names_its_encoder_and_downloads_nothing(model):
    save(model, file := io.BytesIO())
    again = load(io.BytesIO(file.getvalue()))
    assert encoder_of(again).name.endswith("/all-MiniLM-L6-v2")
    assert len(encoder_of(again).revision) == 40
    assert_array_equal(again.decision_function(LATER), model.decision_function(LATER))
    assert explain(again, TEXTS, LABELS).attrs["refit"]
    with pytest.raises(ValueError, match="hf download someone/else"):
        replace(encoder_of(again), name="someone/else").embed(LATER)
    with pytest.raises(ValueError, match="absent or have changed"):
        replace(encoder_of(again), digest="0" * 64).embed(LATER)


@pytest.mark.usefixtures("_no_downloads")
def test_a_folder_serves_too_and_may_move(model, tmp_path, monkeypatch):
    shutil.copytree(encoder_of(model)._folder(), tmp_path / "here")
    local = train(TEXTS, LABELS, encoder=tmp_path / "here", independent=True)
    (tmp_path / "here").rename(tmp_path / "there")
    with pytest.raises(ValueError, match=FOLDER_VARIABLE):
        local.predict(LATER)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "there"))
    assert_allclose(local.decision_function(LATER), model.decision_function(LATER), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "revision"),
    [("../up", "0" * 40), ("a/b", "../up"), (r"\\server\share", None), ("//server/share", None)],
)
def test_a_model_file_cannot_name_just_any_place(name, revision):
    with pytest.raises(ValueError, match="no local folder or model"):
        Pretrained(name, revision, "", "mean", 384)


def test_a_folder_without_an_encoder_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"needs the files tokenizer\.json"):
        train(TEXTS, LABELS, encoder=tmp_path)
    for name in "tokenizer.json", "model.onnx":
        (tmp_path / name).write_text("{}")
    with pytest.raises(ValueError, match="no sentence encoder"):
        train(TEXTS, LABELS, encoder=tmp_path)


def test_without_the_libraries_the_refusal_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(ValueError, match=r"pip install 'widemargin\[text\]'"):
        train(TEXTS, LABELS, encoder=NAME)
