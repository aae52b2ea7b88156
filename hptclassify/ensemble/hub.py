"""Models from the Hugging Face hub or from a folder: safetensors only, and no remote code.

The network is used only for files that are not in the hub's cache.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hptclassify.errors import ModelError

WEIGHTS = "model.safetensors"
_BASE_FILES = ["config.json", "tokenizer*", "vocab.*", "merges.txt", "special_tokens*", "*.model"]
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model", "special_tokens*")  # a byte-level model has only the last


@contextmanager
def _downloading(name: str, file: str) -> Iterator[None]:
    import huggingface_hub as hub

    if not sys.stderr.isatty():
        hub.utils.disable_progress_bars()
        hub.logging.set_verbosity_error()
    try:
        yield
    except hub.errors.RemoteEntryNotFoundError as error:
        pickles = ", and no pickled form is ever loaded" if file == WEIGHTS else ""
        raise ModelError(f"{name} has no {file} on huggingface.co{pickles}") from error
    except Exception as error:  # the hub client passes on the errors of its HTTP library
        raise ModelError(
            f"cannot get {name} from huggingface.co ({type(error).__name__}). Check the name and run once with a "
            f"network, or run `hf download {name}` elsewhere and copy that cache to $HF_HOME"
        ) from error


def fetch_files(name: str, files: Sequence[str], revision: str | None = None) -> Path:
    """The folder that holds these files of `name`."""
    folder = Path(name)
    if folder.is_dir():
        if missing := [file for file in files if not (folder / file).is_file()]:
            raise ModelError(f"{name} has no {missing[0]}")
        return folder
    import huggingface_hub as hub

    for file in files:
        if not isinstance(path := hub.try_to_load_from_cache(name, file, revision=revision), str):
            with _downloading(name, file):
                path = hub.hf_hub_download(name, file, revision=revision)
        folder = Path(path).parent
    return folder


def fetch_base(name: str) -> Path:
    """The folder that holds a pretrained model's weights, configuration and tokenizer."""
    folder = fetch_files(name, [WEIGHTS])
    whole = (folder / "config.json").exists() and any(file for kind in _VOCABULARIES for file in folder.glob(kind))
    if not whole and not Path(name).is_dir():
        import huggingface_hub as hub

        with _downloading(name, "tokenizer"):
            hub.snapshot_download(name, revision=folder.name, allow_patterns=_BASE_FILES, max_workers=1)
    return folder


def quiet_transformers() -> None:
    from transformers import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
