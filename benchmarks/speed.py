"""Time the command line and the Python API beside their peers, and print the tables of docs/performance.md.

python benchmarks/speed.py DATA [--sections streams peers large sizes others]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

from hptclassify.records.labelled import read_labelled

PROGRAM = str(Path(sys.executable).parent / "hptclassify")
# None of these comments is trained on: the screen clears comments that it has seen more easily.
STREAMS = {
    "LT-EDI English": "ltedi-en-[dt]e*.jsonl",
    "youtube": "youtube.jsonl",
    "everyday": "everyday.jsonl",
    "Tamil": "ltedi-ta-[dt]e*[vt].jsonl",
    "Tamil-English": "ltedi-ta-en-*.jsonl",
}
# Linux counts the memory of the process that starts a command into the command's peak, so a small one starts it.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


def distinct(texts: list[str], count: int) -> Iterator[str]:
    """`count` comments. A number on the end of each keeps the cache from answering."""
    return (f"{text} {index}" for index, text in enumerate(islice(cycle(texts), count)))


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


class Benchmark:
    def __init__(self, data: Path, model: str, count: int, scratch: Path) -> None:
        self.data, self.model, self.count, self.scratch = data, model, count, scratch
        self.rates: dict[str, float] = {}
        self.texts = {}
        for name, pattern in STREAMS.items():
            texts = sorted({example.text for path in (data / "eval").glob(pattern) for example in read_labelled(path)})
            self.texts[name] = random.Random(0).sample(texts, len(texts))

    def command(self, *args: object) -> tuple[float, float]:
        """Seconds from process start to exit, and peak memory in MB."""
        measured = subprocess.check_output([sys.executable, "-c", MEASURE, PROGRAM, *map(str, args)])
        seconds, memory = map(float, measured.split())
        return seconds, memory

    def label(self, texts: Iterable[str], *options: str, model: str = "") -> tuple[float, float]:
        with (self.scratch / "in.jsonl").open("w") as file:
            file.writelines(json.dumps({"id": i, "text": t}, ensure_ascii=False) + "\n" for i, t in enumerate(texts))
        return self.command("-q", "--model", model or self.model, *options, self.scratch / "in.jsonl")

    def rate(self, name: str) -> float:
        if name not in self.rates:
            self.rates[name] = self.count / self.label(distinct(self.texts[name], self.count))[0]
        return self.rates[name]

    def streams(self) -> None:
        from hptclassify import Classifier

        header("Comments", "Mean characters", "Command line", "With `--no-screen`", "Python API")
        for name, texts in self.texts.items():
            classify, few = Classifier(self.model), self.count // 10
            rates = (
                self.rate(name),
                few / self.label(distinct(texts, few), "--no-screen")[0],
                self.count / 2 / timed(lambda: classify(distinct(texts, self.count // 2))),  # noqa: B023
            )
            row(name, round(statistics.mean(map(len, texts))), *(f"{rate:,.0f}" for rate in rates))

    def peers(self) -> None:
        from peers import Detoxify, pipeline_seconds

        header("Comments", "hptclassify", "`transformers.pipeline`", "Ratio", "BERT in int8, sorted", "Ratio")
        best = Detoxify(int8=True)
        for name in ("LT-EDI English", "youtube", "everyday"):
            texts = list(distinct(self.texts[name], 600))
            usual, fastest = 200 / pipeline_seconds(texts[:200]), len(texts) / timed(lambda: best(texts))  # noqa: B023
            ours = self.rate(name)
            row(
                name, f"{ours:,.0f}", f"{usual:.1f}", f"{ours / usual:.0f}x", f"{fastest:.0f}", f"{ours / fastest:.1f}x"
            )

    def large(self) -> None:
        from peers import pipeline_seconds

        from hptclassify.ensemble.folder import Folder

        manifest = Folder.open("large").manifest
        bases = [manifest.members[seat.member].base for seat in manifest.tracks["en"].seats]
        header("Comments", "`large`", "Its three members as pipelines", "Ratio", "Peak memory, MB")
        for name in ("LT-EDI English", "youtube", "everyday"):
            texts = list(distinct(self.texts[name], self.count // 3))
            seconds, memory = self.label(texts, model="large")
            ours, usual = len(texts) / seconds, 100 / sum(pipeline_seconds(texts[:100], base) for base in bases)
            row(name, f"{ours:.0f}", f"{usual:.1f}", f"{ours / usual:.1f}x", f"{memory:.0f}")
        print(f"\nOne comment takes {self.label(texts[:1], model='large')[0]:.1f} s.")

    def sizes(self) -> None:
        header("Everyday comments", "Seconds", "Peak memory, MB")
        for count in (1, 100, 10_000, 100_000, 1_000_000):
            runs = [self.label(distinct(self.texts["everyday"], count)) for _ in range(5 if count <= 100 else 1)]
            seconds, memory = map(statistics.median, zip(*runs, strict=True))
            row(f"{count:,}", f"{seconds:.2f}", f"{memory:.0f}")

    def others(self) -> None:
        header("Job", "Seconds")
        row("`--help`", f"{statistics.median(self.command('--help')[0] for _ in range(5)):.2f}")
        with subprocess.Popen([PROGRAM, "--model", self.model], stdin=-1, stdout=-1, bufsize=0) as process:
            lines = (json.dumps({"text": text}).encode() + b"\n" for text in self.texts["youtube"][:300])
            _, *waits = (timed(lambda: (process.stdin.write(line), process.stdout.readline())) for line in lines)  # noqa: B023
        row("One youtube comment on a live pipe: median, worst", f"{statistics.median(waits):.3f}, {max(waits):.3f}")
        seconds, _ = self.command("eval", "--model", self.model, self.data / "eval" / "ltedi-en-dev.jsonl")
        row("`eval` on LT-EDI English dev", f"{seconds:.1f}")
        epoch = [
            "--only",
            "minilm-6",
            "--set",
            "transformer.epochs=1",
            "--set",
            "data.comments.path=ltedi/eng_3_train.tsv",
        ]
        seconds, _ = self.command("train", "own", "--data", self.data, "--out", self.scratch / "model", *epoch)
        row("`train`: one epoch of MiniLM-L6 on 80% of LT-EDI English train", f"{seconds:.0f}")


def main() -> None:
    sections = ["streams", "peers", "large", "sizes", "others"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder that docs/training.md describes")
    parser.add_argument("--model", default="default")
    parser.add_argument("--count", type=int, default=10_000, help="comments in each stream")
    parser.add_argument("--sections", nargs="+", choices=sections, default=sections)
    args = parser.parse_args()
    print(f"Comments a second unless marked, on {os.cpu_count()} CPUs.")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(args.data, args.model, args.count, Path(scratch))
        for section in args.sections:
            getattr(benchmark, section)()


if __name__ == "__main__":
    main()
