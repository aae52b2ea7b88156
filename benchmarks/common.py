"""What the benchmarks share: their arguments, the evaluation sets, and Markdown tables."""

import argparse
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from hptclassify.records.labelled import Example, read_labelled


def arguments(description: str, sections: Sequence[str] = ()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the data folder that docs/training.md describes")
    parser.add_argument("--model", default="default")
    if sections:
        parser.add_argument("--sections", nargs="+", choices=sections, default=sections)
    return parser


@cache
def evaluation_set(data: Path, name: str) -> list[Example]:
    return read_labelled(data / "eval" / f"{name}.jsonl")


def texts_of(data: Path, names: Iterable[str], hostile: bool | None = None, kind: str | None = None) -> list[str]:
    examples = (example for name in names for example in evaluation_set(data, name))
    return [e.text for e in examples if hostile in (None, bool(e.label)) and kind in (None, e.fields.get("kind"))]


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
