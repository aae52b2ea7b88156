"""Find an ensemble folder and check that it is whole."""

import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from hptclassify.ensemble.hub import fetch
from hptclassify.ensemble.manifest import FORMAT, MANIFEST, Manifest
from hptclassify.errors import ModelError
from hptclassify.files import checksum

SHIPPED = Path(__file__).parent.parent / "models"


class _Version(msgspec.Struct):
    format: int


def _locate(model: str) -> Path:
    shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))
    if model in shipped:
        return SHIPPED / model
    path = Path(model).expanduser()
    if path.is_dir():
        return path
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", model) and not path.parent.is_dir():
        return fetch(model, ("*.json", "*.safetensors", "*.onnx"), MANIFEST)
    raise ModelError(f"no model {model}: give a shipped name ({', '.join(shipped)}), an ensemble folder or a hub id")


@dataclass(frozen=True)
class Folder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, model: str | Path) -> "Folder":
        path = _locate(str(model))
        try:
            content = (path / MANIFEST).read_bytes()
            version = msgspec.json.decode(content, type=_Version).format
            if version > FORMAT:
                raise ModelError(f"{path} has format {version}, newer than this release reads: upgrade hptclassify")
            folder = cls(path, msgspec.json.decode(content, type=Manifest))
            for name, expected in folder.manifest.checksums.items():
                if checksum(folder.file(name)) != expected:
                    raise folder.damaged(f"{name} does not match its checksum")
        except OSError as error:
            raise ModelError(f"{path} is not a whole ensemble: {error.filename}: {error.strerror}") from error
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ModelError(f"the ensemble in {path} is damaged: {MANIFEST}: {error}") from error
        return folder

    def file(self, name: str) -> Path:
        if Path(name).name != name:
            raise self.damaged(f"{name} is outside the folder")
        return self.path / name

    def damaged(self, reason: str) -> ModelError:
        return ModelError(f"the ensemble in {self.path} is damaged: {reason}")
