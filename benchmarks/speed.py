"""Time the command line and the Python API beside their peers, and print the tables of docs/performance.md."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

from common import arguments, header, row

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


def command(*args: object) -> tuple[float, float]:
    """Seconds from process start to exit, and peak memory in MB."""
    measured = subprocess.check_output([sys.executable, "-c", MEASURE, PROGRAM, *map(str, args)])
    seconds, memory = map(float, measured.split())
    return seconds, memory


class Benchmark:
    def __init__(self, data: Path, model: str, count: int, scratch: Path) -> None:
        self.data, self.model, self.count, self.scratch = data, model, count, scratch
        self.rates: dict[str, float] = {}
        self.texts = {}
        for name, pattern in STREAMS.items():
            texts = sorted({example.text for path in (data / "eval").glob(pattern) for example in read_labelled(path)})
            self.texts[name] = random.Random(0).sample(texts, len(texts))

    def label(self, texts: Iterable[str], *options: str, model: str = "") -> tuple[float, float]:
        with (self.scratch / "in.jsonl").open("w") as file:
            file.writelines(json.dumps({"id": i, "text": t}, ensure_ascii=False) + "\n" for i, t in enumerate(texts))
        return command("-q", "--model", model or self.model, *options, self.scratch / "in.jsonl")

    def rate(self, name: str) -> float:
        if name not in self.rates:
            self.rates[name] = self.count / self.label(distinct(self.texts[name], self.count))[0]
        return self.rates[name]

    def streams(self) -> None:
        from hptclassify import Classifier

        header("Comments", "Mean characters", "Command line", "With `--on-topic`", "With `--no-screen`", "Python API")
        for name, texts in self.texts.items():
            classify, few = Classifier(self.model), self.count // 10
            rates = (
                self.rate(name),
                self.count / self.label(distinct(texts, self.count), "--on-topic")[0],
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
        header("Comments", "`large`", "Peak memory, MB")
        for name in ("LT-EDI English", "youtube", "everyday"):
            texts = list(distinct(self.texts[name], self.count // 3))
            seconds, memory = self.label(texts, model="large")
            row(name, f"{len(texts) / seconds:,.0f}", f"{memory:.0f}")
        print(f"\nOne comment takes {self.label(texts[:1], model='large')[0]:.1f} s.")

    def steps(self) -> None:
        """On one thread, with a timer around each network."""
        from hptclassify import Classifier

        found, tokens, seconds = {}, Counter[str](), Counter[str]()

        def clocked(step: str, outputs: Callable) -> Callable:
            def run(sequences: list[list[int]]) -> object:
                tokens[step] += sum(map(len, sequences))
                seconds[step] -= time.perf_counter()
                result = outputs(sequences)
                seconds[step] += time.perf_counter()
                return result

            return run

        classify = Classifier(self.model, threads=1)
        cascade = classify.cascades[False]["en"]
        networks = {"screen": cascade.loader.screen(cascade.track.screen)}
        networks |= {voter.member: cascade.loader.member(voter.member) for voter in cascade.track.voters}
        for step, network in networks.items():
            network.runtime.outputs = clocked(step, network.runtime.outputs)
        for name in ("LT-EDI English", "everyday"):
            tokens.clear()
            seconds.clear()
            total = timed(lambda: classify(self.texts[name]))  # noqa: B023
            found[name] = {"cleaning, routing, tokenising": ("100%", f"{1 - seconds.total() / total:.0%}")}
            found[name] |= {
                step: (f"{tokens[step] / tokens['screen']:.0%}", f"{seconds[step] / total:.0%}") for step in networks
            }
        header("Step", *(column for name in found for column in (f"{name}: tokens that reach it", "Time")))
        for step in found["everyday"]:
            row(step, *(cell for steps in found.values() for cell in steps[step]))

    def sizes(self) -> None:
        header("Everyday comments", "Seconds", "Peak memory, MB")
        for count in (1, 100, 10_000, 100_000, 1_000_000):
            runs = [self.label(distinct(self.texts["everyday"], count)) for _ in range(5 if count <= 100 else 1)]
            seconds, memory = map(statistics.median, zip(*runs, strict=True))
            row(f"{count:,}", f"{seconds:.2f}", f"{memory:.0f}")

    def others(self) -> None:
        header("Job", "Seconds")
        row("`--help`", f"{statistics.median(command('--help')[0] for _ in range(5)):.2f}")
        with subprocess.Popen([PROGRAM, "--model", self.model], stdin=-1, stdout=-1, bufsize=0) as process:
            lines = (json.dumps({"text": text}).encode() + b"\n" for text in self.texts["youtube"][:300])
            _, *waits = (timed(lambda: (process.stdin.write(line), process.stdout.readline())) for line in lines)  # noqa: B023
        row("One youtube comment on a live pipe: median, worst", f"{statistics.median(waits):.3f}, {max(waits):.3f}")
        seconds, _ = command("eval", "--model", self.model, self.data / "eval" / "ltedi-en-dev.jsonl")
        row("`eval` on LT-EDI English dev", f"{seconds:.1f}")


def main() -> None:
    parser = arguments(__doc__, ["streams", "peers", "large", "steps", "sizes", "others"])
    parser.add_argument("--count", type=int, default=10_000, help="comments in each stream")
    args = parser.parse_args()
    print(f"Comments a second unless marked, on {os.cpu_count()} CPUs.")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(args.data, args.model, args.count, Path(scratch))
        for section in args.sections:
            getattr(benchmark, section)()


if __name__ == "__main__":
    main()
