"""An ONNX embedding model run by fastembed, from Hugging Face or from a folder."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from fastembed.common.utils import normalize
from fastembed.text.onnx_text_model import OnnxTextModel
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

from nightkeep.errors import NightkeepError
from nightkeep.progress import announce
from nightkeep.text.strings import printable, shorten

_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
_POOLING_FILE = "1_Pooling/config.json"
_SETTINGS_FILES = ("config.json", "special_tokens_map.json", _POOLING_FILE)
_LAYOUT = "A model needs tokenizer.json, tokenizer_config.json, and model.onnx or onnx/model.onnx."

# fastembed knows where the ONNX export of these is, and how each one pools.
_CATALOG = {model["model"].lower(): model for model in TextEmbedding.list_supported_models()}


class Tokens(NamedTuple):
    ids: NDArray[Any]
    vectors: NDArray[Any]  # a unit row for each


class LocalModel:
    def __init__(self, name: str, base: Path) -> None:
        """`name` is a folder, absolute or relative to `base`, or else a name on Hugging Face."""
        self._name = name
        folder = base / Path(name).expanduser()
        is_folder = folder.is_dir() or name.startswith(("/", ".", "~"))
        self._listed = {} if is_folder else _CATALOG.get(name.lower(), {})
        self._model_files = (self._listed["model_file"],) if self._listed else _MODEL_FILES
        self._folder = folder if is_folder else self._download()
        self._file = self._model_in(self._folder)
        if not self._file:
            raise NightkeepError(f"found no embedding model in {name}", _LAYOUT)
        status = (self._folder / self._file).stat()
        self.identity = f"{self._folder / self._file} {status.st_size} {status.st_mtime_ns}"

    def vectors(self, texts: Sequence[str]) -> list[list[float]]:
        try:
            return [row.tolist() for row in self._model.embed(texts)]
        except Exception as error:  # onnxruntime and tokenizers have no narrower base class
            raise NightkeepError(
                f"cannot run the embedding model {self._name}: {shorten(str(error), 200)}",
                f"Check that the files in {self._folder} are whole.",
            ) from None

    def tokens(self, texts: Iterable[str]) -> list[Tokens]:
        """Return the tokens of each text, or nothing if the model has a vector only for a whole text."""
        model, found = self._model.model, []
        if not isinstance(model, OnnxTextModel):
            return []
        for text in texts:
            output = model.onnx_embed([text])  # alone, so that nothing is padded
            if output.input_ids is None or output.model_output.ndim != 3:
                return []
            found.append(Tokens(output.input_ids[0], normalize(output.model_output[0])))
        return found

    def _model_in(self, folder: Path) -> str:
        """Return the name of the ONNX file, or "" if the folder does not hold a whole model."""
        has_tokenizer = all((folder / name).is_file() for name in _TOKENIZER_FILES)
        return next((name for name in self._model_files if has_tokenizer and (folder / name).is_file()), "")

    def _download(self) -> Path:
        """Return the model's folder in Hugging Face's cache. If it is there, the network is not asked."""
        source = self._listed["sources"]["hf"] if self._listed else self._name
        files = [
            *self._model_files,
            *_TOKENIZER_FILES,
            *_SETTINGS_FILES,
            *self._listed.get("additional_files", ()),
        ]
        with suppress(OSError, ValueError):
            folder = Path(snapshot_download(source, allow_patterns=files, local_files_only=True))
            if self._model_in(folder):
                return folder
        announce(printable(f"Downloading the embedding model {source} (once)."))
        try:
            return Path(snapshot_download(source, allow_patterns=files))
        except Exception as error:  # the hub's, or its HTTP client's
            raise NightkeepError(
                f"cannot download the embedding model {self._name}: {shorten(str(error), 200)}",
                "Check its name and the network, or set `embeddings.model` to a folder that holds a model.",
            ) from None

    @cached_property
    def _model(self) -> TextEmbedding:
        name = self._name if self._listed else self.identity
        if all(model["model"].lower() != name.lower() for model in TextEmbedding.list_supported_models()):
            path = self._folder / _POOLING_FILE
            is_first_token = path.is_file() and json.loads(path.read_bytes()).get("pooling_mode_cls_token")
            pooling, source = (
                PoolingType.CLS if is_first_token else PoolingType.MEAN,
                ModelSource(hf=self._name),
            )
            TextEmbedding.add_custom_model(name, pooling, True, source, dim=0, model_file=self._file)
        return _loaded(name, str(self._folder), self.identity)


@lru_cache(maxsize=1)
def _loaded(name: str, folder: str, identity: str) -> TextEmbedding:
    """A program that searches again and again loads the model once, until its `identity` changes."""
    return TextEmbedding(name, cache_dir=folder, specific_model_path=folder)
