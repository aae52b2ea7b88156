"""Pretrained models from the Hugging Face hub or from a folder: safetensors only, and no remote code."""

import sys
from pathlib import Path

from hptclassify.errors import ModelError

BASE_FILES = ("config.json", "model.safetensors", "tokenizer*", "vocab.*", "merges.txt", "special_tokens*", "*.model")


def fetch(name: str, patterns: tuple[str, ...] = BASE_FILES, needs: str = "model.safetensors") -> Path:
    """The folder that holds `name`. The network is used only when the file `needs` is not in the hub's cache."""
    folder = Path(name)
    if not folder.is_dir():
        import huggingface_hub as hub

        try:
            cached = hub.try_to_load_from_cache(name, needs)
            if isinstance(cached, str):
                return Path(cached).parent
            if not sys.stderr.isatty():
                hub.utils.disable_progress_bars()
                hub.logging.set_verbosity_error()
            # `needs` comes last, so that its presence in the cache proves a finished download.
            hub.snapshot_download(name, allow_patterns=list(patterns), ignore_patterns=needs)
            folder = Path(hub.hf_hub_download(name, needs)).parent
        except hub.errors.RemoteEntryNotFoundError as error:
            raise ModelError(f"{name} has no {needs} on huggingface.co, and no pickled form is ever loaded") from error
        except Exception as error:  # the hub client passes on the errors of its HTTP library
            raise ModelError(
                f"cannot get {name} from huggingface.co ({type(error).__name__}). Check the name and run once with a "
                f"network, or run `hf download {name}` elsewhere and copy that cache to $HF_HOME"
            ) from error
    if not (folder / needs).is_file():
        raise ModelError(f"{name} has no {needs}")
    return folder


def quiet_transformers() -> None:
    from transformers import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
