"""Find an ensemble folder and check that it is whole."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from hptclassify.ensemble import hub
from hptclassify.ensemble.manifest import FORMAT, MANIFEST, Manifest, decode, stored_format
from hptclassify.errors import ModelError
from hptclassify.files import checksum

SHIPPED = Path(__file__).parent.parent / "models"


def _read_manifest(path: Path) -> Manifest:
    try:
        content = (path / MANIFEST).read_bytes()
        if (version := stored_format(content)) > FORMAT:
            raise ModelError(f"{path} has format {version}, newer than this release reads: upgrade hptclassify")
        return decode(content)
    except OSError as error:
        raise ModelError(f"{path} is not a whole ensemble: {error.filename}: {error.strerror}") from error
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ModelError(f"the ensemble in {path} is damaged: {MANIFEST}: {error}") from error


def _locate(model: str) -> Path:
    shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))
    if model in shipped:
        return SHIPPED / model
    path = Path(model).expanduser()
    if path.is_dir():
        return path
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", model) and not path.parent.is_dir():
        # The manifest comes first and alone, so that a repository that is not an ensemble costs no download.
        snapshot = hub.fetch_files(model, [MANIFEST])
        return hub.fetch_files(model, list(_read_manifest(snapshot).checksums), revision=snapshot.name)
    raise ModelError(f"no model {model}: give a shipped name ({', '.join(shipped)}), an ensemble folder or a hub id")


@dataclass(frozen=True)
class Folder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, model: str | Path) -> "Folder":
        path = _locate(str(model))
        folder = cls(path, _read_manifest(path))
        try:
            for name, expected in folder.manifest.checksums.items():
                if checksum(folder.file(name)) != expected:
                    raise folder.damaged(f"{name} does not match its checksum")
        except OSError as error:
            raise ModelError(f"{path} is not a whole ensemble: {error.filename}: {error.strerror}") from error
        return folder

    @classmethod
    def shipped_default(cls) -> "Folder":
        return cls(SHIPPED / "default", _read_manifest(SHIPPED / "default"))

    @property
    def identity(self) -> str:
        """The ensemble's name and a short hash of its manifest, which holds a checksum of every other file."""
        return f"{self.manifest.name}@{hashlib.sha256((self.path / MANIFEST).read_bytes()).hexdigest()[:8]}"

    def file(self, name: str) -> Path:
        if Path(name).name != name:
            raise self.damaged(f"{name} is outside the folder")
        # The shipped ensembles have members in common, which the package holds once. Names are hashes of content.
        shared = self.path.parent == SHIPPED and not (self.path / name).exists()
        return SHIPPED / "default" / name if shared else self.path / name

    def damaged(self, reason: str) -> ModelError:
        return ModelError(f"the ensemble in {self.path} is damaged: {reason}")
