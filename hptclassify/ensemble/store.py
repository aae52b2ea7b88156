"""Write the files of an ensemble folder."""

import hashlib
import json
from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import save

from hptclassify.ensemble.manifest import MANIFEST, Manifest
from hptclassify.ensemble.runtime.weights import Tensors
from hptclassify.errors import UsageError
from hptclassify.files import checksum, write_whole

CARD = "README.md"
CARD_MARK = "An hptclassify ensemble. Its flags are for people to review, not for automatic action."


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:8]


class Store:
    """Files are named for their content. Members share equal ones, and an earlier build stays whole until `publish`."""

    def __init__(self, path: Path) -> None:
        """It refuses a folder where it would write over a file that is not an ensemble's."""
        self.path = path
        for name, mark in ((CARD, CARD_MARK.encode()), (MANIFEST, b'"checksums"')):
            if (path / name).exists() and mark not in (path / name).read_bytes():
                raise UsageError(f"{path / name} is not an ensemble's, and would be replaced: choose another folder")
        self.earlier = set(
            json.loads((path / MANIFEST).read_bytes())["checksums"] if (path / MANIFEST).exists() else ()
        )
        self.written: set[str] = set()

    def put(self, stem: str, suffix: str, content: bytes) -> str:
        name = f"{stem}.{fingerprint(content)}{suffix}"
        return self.put_named(name, content)

    def put_named(self, name: str, content: bytes) -> str:
        self.path.mkdir(parents=True, exist_ok=True)
        write_whole(self.path / name, content)
        self.written.add(name)
        return name

    def put_tensors(self, stem: str, tensors: Tensors) -> str:
        return self.put(stem, ".safetensors", save({name: np.ascontiguousarray(t) for name, t in tensors.items()}))

    def publish(self, manifest: Manifest, card: str) -> None:
        """Write the manifest, and then remove our files that it does not name."""
        named = msgspec.json.encode(msgspec.structs.replace(manifest, checksums={})).decode()
        manifest.checksums = {name: checksum(self.path / name) for name in sorted(self.written) if f'"{name}"' in named}
        write_whole(self.path / CARD, card.encode())
        write_whole(self.path / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n")
        for name in (self.earlier | self.written) - manifest.checksums.keys():
            (self.path / Path(name).name).unlink(missing_ok=True)
