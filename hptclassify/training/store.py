"""Write the files of an ensemble folder."""

import hashlib
from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import save

from hptclassify.ensemble.manifest import MANIFEST, Manifest
from hptclassify.ensemble.weights import Tensors
from hptclassify.files import checksum, write_whole


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:8]


class Store:
    """Files are named for their content. Members share equal ones, and an earlier build stays whole until `publish`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def put(self, stem: str, suffix: str, content: bytes) -> str:
        name = f"{stem}.{fingerprint(content)}{suffix}"
        write_whole(self.path / name, content)
        return name

    def put_tensors(self, stem: str, tensors: Tensors) -> str:
        return self.put(stem, ".safetensors", save({name: np.ascontiguousarray(t) for name, t in tensors.items()}))

    def _stored(self) -> list[Path]:
        return sorted(
            path for kind in ("safetensors", "onnx", "json") for path in self.path.glob(f"*.{'[0-9a-f]' * 8}.{kind}")
        )

    def publish(self, manifest: Manifest) -> None:
        named = msgspec.json.encode(manifest).decode()
        manifest.checksums = {path.name: checksum(path) for path in self._stored() if f'"{path.name}"' in named}
        write_whole(self.path / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n")
        for path in self._stored():
            if path.name not in manifest.checksums:
                path.unlink()
