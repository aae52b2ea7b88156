"""Harmless comments from a file of templates."""

import random
import re
import tomllib
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from hptclassify.errors import InputError, os_errors_as
from hptclassify.labels import NONE
from hptclassify.training.data.rows import Row
from hptclassify.training.recipe import SHIPPED

WRITTEN = SHIPPED / "written"
_SLOT = re.compile(r"\{(\w+)\}")


def shipped(name: str) -> dict[str, Any]:
    return tomllib.loads((WRITTEN / name).read_text("utf-8"))


def fill(template: str, slots: dict[str, list[str]], rng: random.Random) -> str:
    return _SLOT.sub(lambda slot: rng.choice(slots[slot[1]]), template)


def harmless_rows(name: str, folder: Path, count: int, rng: random.Random) -> Iterator[Row]:
    """Up to `count` distinct fillings of the `lines` in a shipped file, or one in the data folder, from its `slots`."""
    path = WRITTEN / name if (WRITTEN / name).is_file() else folder / name
    with os_errors_as(InputError, f"read {path}"):
        table = tomllib.loads(path.read_text("utf-8-sig"))
    lines = islice(cycle(filter(None, table["lines"].split("\n"))), count)
    slots = shipped("harmless.toml")["slots"] | table.get("slots", {})
    texts = (fill(line, slots, rng) for line in lines)
    return (Row.of(text, NONE) for text in dict.fromkeys(texts))
