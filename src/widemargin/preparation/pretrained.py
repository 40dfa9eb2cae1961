"""A pretrained sentence encoder, as ONNX weights and a tokenizer. Neither file holds code.

Only `Pretrained.named`, which takes a name from the user, downloads anything. A model from a file
uses the two files only if they are on this machine, and are the very ones that it learnt with.
"""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from widemargin import progress
from widemargin.text import option
from widemargin.threads import thread_count

FOLDER_VARIABLE = "WIDEMARGIN_ENCODER"
_WEIGHTS, _TOKENIZER, _POOLING = ("onnx/model.onnx", "model.onnx"), "tokenizer.json", "1_Pooling"
# Where the ONNX form of the same weights is, for a mirror of the hub that lacks the model's own.
_CONVERSIONS = {"sentence-transformers/all-MiniLM-L6-v2": "Xenova/all-MiniLM-L6-v2"}
_HUB_NAME, _REVISION = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*"), re.compile(r"[0-9a-f]{40}")
_MOST_TOKENS, _MOST_CHARACTERS, _BATCH_TOKENS = 256, 10_000, 1024
_REMEMBERED = 100_000  # texts, since every fold needs them again


@dataclass(frozen=True)
class Pretrained:
    """`name` is a model on the Hugging Face hub at this `revision`, or without one a folder.

    `digest` is the SHA-256 of the two files. A text becomes `width` numbers, of unit length.
    """

    name: str
    revision: str | None
    digest: str
    pooling: Literal["mean", "first"]
    width: int

    def __post_init__(self) -> None:
        if self.revision is None:
            is_valid = not self.name.replace("\\", "/").startswith("//")  # another machine's
        else:
            is_valid = bool(_HUB_NAME.fullmatch(self.name) and _REVISION.fullmatch(self.revision))
        if not is_valid:
            raise ValueError(f"the encoder {self.name!r} is no local folder or model on the hub")

    @classmethod
    def named(cls, name: str) -> Self:
        """The encoder in a folder, or else the hub's, which is downloaded if need be."""
        _require_libraries()
        if os.path.isdir(name):
            folder = Path(name).resolve()
            name, revision = str(folder), None
        else:
            name, folder = _downloaded(name)
            revision = folder.name
        files = _files_in(folder)
        if not files:
            wanted = f"{_TOKENIZER}, and {' or '.join(_WEIGHTS)}"
            raise ValueError(f"{option('encoder', name)} needs the files {wanted}")
        pooling = _pooling_in(folder)
        network = _network(files, _digest(files), pooling)
        return cls(name, revision, _digest(files), pooling, network.embed(["a"]).shape[1])

    def __str__(self) -> str:
        return f"{self.name} (revision {self.revision[:12]})" if self.revision else self.name

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text, from its first 256 tokens."""
        _require_libraries()
        for folder in filter(None, [os.environ.get(FOLDER_VARIABLE), self._folder()]):
            files = _files_in(Path(folder))
            if files and _digest(files) == self.digest:
                network = _network(files, self.digest, self.pooling)
                return network.embed(texts).reshape(len(texts), self.width)
        remedy = f"set {FOLDER_VARIABLE} to a folder that has them"
        if self.revision:
            wanted = f"{self.name} {_TOKENIZER} {_WEIGHTS[0]} --revision {self.revision}"
            remedy = f"if you trust that source, run `hf download {wanted}`; or {remedy}"
        raise ValueError(
            f"the model needs the encoder {self}, whose files are absent or have changed. A model "
            f"downloads nothing by itself: {remedy}"
        )

    def _folder(self) -> str | None:
        if self.revision is None:
            return self.name
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self.name, _TOKENIZER, revision=self.revision)
        return os.path.dirname(path) if isinstance(path, str) else None


class _Network:
    """The loaded files, and the texts that they have embedded."""

    def __init__(self, files: tuple[Path, Path], pooling: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads, settings.log_severity_level = thread_count(), 4
        # From bytes, so that the graph has no folder in which to name other files.
        weights, tokenizer = (path.read_bytes() for path in files)
        self._session = onnxruntime.InferenceSession(weights, settings, ["CPUExecutionProvider"])
        editable = Tokenizer.from_str(tokenizer.decode())
        editable.padding, editable.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = editable.compile()
        self._pooling, self._known = pooling, dict[str, np.ndarray]()

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Texts of one length go together, so that no padding makes one depend on another."""
        known = self._known = self._known if len(self._known) < _REMEMBERED else {}
        tokens = {
            text: self._tokenizer.encode(text[:_MOST_CHARACTERS]).ids or [0]
            for text in dict.fromkeys(texts)
            if text not in known
        }
        by_length, done = defaultdict(list), 0
        for text, ids in tokens.items():
            by_length[len(ids)].append(text)
        for length, alike in by_length.items():
            step = 1 + _BATCH_TOKENS // length
            for batch in (alike[at : at + step] for at in range(0, len(alike), step)):
                progress.report("Encoding the text", done / len(tokens))
                rows = np.array([tokens[text] for text in batch], np.int64)
                known.update(zip(batch, self._pooled(rows), strict=True))
                done += len(batch)
        return np.array([known[text] for text in texts])

    def _pooled(self, ids: np.ndarray) -> np.ndarray:
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        inputs = {each.name: given[each.name] for each in self._session.get_inputs()}
        states = self._session.run(None, inputs)[0]
        if states.ndim == 3:
            states = states[:, 0] if self._pooling == "first" else states.mean(axis=1)
        return states / np.linalg.norm(states, axis=1, keepdims=True).clip(1e-12)


def _require_libraries() -> None:
    try:
        import huggingface_hub  # noqa: F401
        import onnxruntime  # noqa: F401
        import tokenizers  # noqa: F401
    except ImportError:
        raise ValueError("a pretrained encoder needs `pip install 'widemargin[text]'`") from None


@cache  # so that every fold has one revision, and asks the hub nothing
def _downloaded(name: str) -> tuple[str, Path]:
    """The name that the files came from, and their folder in the hub's cache."""
    from huggingface_hub import hf_hub_download

    cause: object = "it is no name of a model"
    for source in filter(_HUB_NAME.fullmatch, [name, _CONVERSIONS.get(name, "")]):
        try:
            folder = Path(hf_hub_download(source, _TOKENIZER)).parent
            hf_hub_download(source, _WEIGHTS[0], revision=folder.name)
        except Exception as error:  # the client's errors have no common class
            cause = str(error).strip().partition("\n")[0]
            continue
        with suppress(Exception):  # many models have none
            hf_hub_download(source, f"{_POOLING}/config.json", revision=folder.name)
        return source, folder
    raise ValueError(
        f"{option('encoder', name)} is no folder, and its {_TOKENIZER} and {_WEIGHTS[0]} could not "
        f"be had from the Hugging Face hub: {cause}"
    )


def _files_in(folder: Path) -> tuple[Path, Path] | None:
    """The weights and the tokenizer, if both are plain files."""
    weights = [folder / name for name in _WEIGHTS if os.path.isfile(folder / name)]
    has_both = weights and os.path.isfile(folder / _TOKENIZER)
    return (weights[0], folder / _TOKENIZER) if has_both else None


def _pooling_in(folder: Path) -> Literal["mean", "first"]:
    path = folder / _POOLING / "config.json"
    settings = json.loads(path.read_bytes()) if path.is_file() else {}
    return "first" if settings.get("pooling_mode_cls_token") else "mean"


def _digest(files: tuple[Path, Path]) -> str:
    return _digest_of(files, tuple(path.stat().st_mtime_ns for path in files))


@lru_cache(maxsize=8)
def _digest_of(files: tuple[Path, Path], times: tuple[int, ...]) -> str:
    """The files' `times` tell the cache when they have changed."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


@lru_cache(maxsize=1)
def _network(files: tuple[Path, Path], digest: str, pooling: Any) -> _Network:
    """The `digest` tells the cache when the files have changed."""
    try:
        network = _Network(files, pooling)
        network.embed(["a"])
    except Exception as error:  # neither library's errors have a narrower common class
        raise ValueError(f"{files[0]} is no sentence encoder that can be run: {error}") from error
    return network
