"""Keep the results of long passes over rows, so that a resumed run does not repeat them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from hptclassify.files import write_whole
from hptclassify.training.progress import bar
from hptclassify.training.rows import Row
from hptclassify.training.store import fingerprint

_PART = 2000


def in_parts(work: Path, key: str, rows: list[Row], compute: Callable[[list[Row]], np.ndarray]) -> np.ndarray:
    results = []
    for start in bar(iterable=range(0, len(rows), _PART), desc="scoring", unit="part"):
        part = rows[start : start + _PART]
        path = work / f"scores-{key}-{fingerprint([row.text for row in part])}.safetensors"
        if not path.exists():
            write_whole(path, save({"scores": compute(part)}))
        results.append(load_file(path)["scores"])
    return np.concatenate(results)
