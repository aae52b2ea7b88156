"""Time every input format, option and command at a usual size and at ten times that."""

import bz2
import csv
import gzip
import json
import lzma
import random
import tempfile
from collections.abc import Callable
from compression import zstd
from pathlib import Path

import openpyxl
import pyarrow
from common import arguments, header, row, texts_of
from pyarrow import parquet
from speed import command, distinct

Records = list[dict[str, object]]
EMOJI = [chr(code) for code in range(0x1F400, 0x1F4FD)]


def as_jsonl(records: Records) -> bytes:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def write_csv(records: Records, path: Path) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([records[0].keys(), *(record.values() for record in records)])


def write_xlsx(records: Records, path: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for cells in (records[0].keys(), *(record.values() for record in records)):
        sheet.append(list(cells))
    book.save(path)


WRITERS: dict[str, Callable[[Records, Path], object]] = {
    "JSONL": lambda records, path: path.write_bytes(as_jsonl(records)),
    **{
        name: lambda records, path, library=library: path.write_bytes(library.compress(as_jsonl(records)))
        for name, library in (("gzip", gzip), ("bzip2", bz2), ("xz", lzma), ("zstd", zstd))
    },
    "CSV": write_csv,
    "JSON document": lambda records, path: path.write_text(json.dumps({"comments": records}, indent=2)),
    "Parquet": lambda records, path: parquet.write_table(pyarrow.Table.from_pylist(records), path),
    "xlsx": write_xlsx,
}


def measure(data: Path, model: str, count: int, scratch: Path) -> dict[str, tuple[int, float, float]]:
    """For each job: its number of records, seconds, and peak memory in MB."""
    rng, source, labelled = random.Random(0), scratch / "in", scratch / "labelled.jsonl"
    everyday, youtube = texts_of(data, ["everyday"]), texts_of(data, ["youtube"])
    titles = [text[:80] for text in everyday[:100] + youtube[:100]]
    found = {}

    def records(texts: list[str], size: int) -> Records:
        return [
            {"id": index, "title": rng.choice(titles), "text": text} for index, text in enumerate(distinct(texts, size))
        ]

    def label(name: str, given: Records, *options: object, form: str = "JSONL") -> None:
        WRITERS[form](given, source)
        found[name] = (len(given), *command("-q", "--model", model, source, *options))

    usual = records(everyday, count)
    for form in WRITERS:
        label(f"everyday, {form}", usual, "-o", labelled, form=form)
    label("everyday, `--context`", usual, "--context", "title")
    label("everyday, `--explain`", usual, "--explain")
    label(
        "everyday, with emoji between the words",
        records([" ".join(f"{word} {rng.choice(EMOJI)}" for word in text.split()) for text in everyday], count // 5),
    )
    label(
        "posts of 1,000 everyday words",
        records([" ".join(rng.sample(everyday, 80)) for _ in range(count // 100)], count // 100),
    )
    label("one record of random emoji", [{"text": "".join(rng.choices(EMOJI, k=min(count * 20, 10**6)))}])
    label("youtube", records(youtube, count // 25))
    label("youtube, `--explain`", records(youtube, count // 25), "--explain")
    labelled.write_bytes(labelled.read_bytes() * 10)
    for kind in ("csv", "html"):
        found[f"`review --top 5000`, {kind}"] = (
            10 * count,
            *command("review", labelled, "--top", 5000, "-o", scratch / f"queue.{kind}"),
        )
    found["`summary --by`"] = (10 * count, *command("summary", labelled, "--by", "title"))
    corrections = [record | {"label": rng.choice(["none", "anti_lgbt"])} for record in records(youtube, count // 50)]
    WRITERS["JSONL"](corrections, source)
    found["`adapt`"] = (len(corrections), *command("adapt", "--model", model, source, "--out", scratch / "adapted"))
    return found


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=5000, help="everyday comments at the usual size")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        usual, large = (measure(args.data, args.model, count, Path(scratch)) for count in (args.count, 10 * args.count))
    header("Job", "Records", "Seconds", "MB", "Ten times the size: seconds", "MB")
    for name, (count, seconds, memory) in usual.items():
        row(name, f"{count:,}", f"{seconds:.2f}", f"{memory:.0f}", f"{large[name][1]:.2f}", f"{large[name][2]:.0f}")


if __name__ == "__main__":
    main()
