"""Time a GPU beside the same machine's CPUs, and count the labels on which the two disagree."""

import statistics
import tempfile
from pathlib import Path

import torch
from common import arguments, header, row
from speed import Benchmark, distinct

from hptclassify import Classifier
from hptclassify.ensemble.runtime.devices import usable_cpus

COMPARED = 1000  # comments of each stream


def sizes(benchmark: Benchmark, gpu: str) -> None:
    workers, texts = str(max(usable_cpus() // 2, 2)), benchmark.texts["LT-EDI English"]
    header("Options", "LT-EDI English comments", "Seconds", "Comments a second")
    for device in ("cpu", gpu):
        for count, *options in ((1,), (benchmark.count,), (10 * benchmark.count, "--workers", workers)):
            seconds, _ = benchmark.label(distinct(texts, count), "--device", device, *options)
            shown = " ".join(["--device", device, *options])
            row(f"`{shown}`", f"{count:,}", f"{seconds:.1f}", f"{count / seconds:,.0f}")


def agreement(benchmark: Benchmark, gpu: str) -> None:
    on_cpu, on_gpu = (Classifier(benchmark.model, device=device) for device in ("cpu", gpu))
    texts = [text for stream in benchmark.texts.values() for text in stream[:COMPARED]]
    pairs = [pair for pair in zip(on_cpu(texts), on_gpu(texts), strict=True) if pair[0].label]
    differ = sum(one.label != other.label for one, other in pairs)
    gap = statistics.mean(abs(one.score - other.score) for one, other in pairs)
    print(f"\nThe labels differ on {differ} of {len(pairs):,} comments, and the scores by {gap:.4f} on average.")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--count", type=int, default=40_000, help="comments for one process; several get ten times that"
    )
    parser.add_argument("--device", default="cuda", help="the device to compare with the int8 graphs on the CPUs")
    args = parser.parse_args()
    print(f"{torch.cuda.get_device_name() if torch.cuda.is_available() else 'No GPU'}, with {usable_cpus()} CPUs.")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(args.data, args.model, args.count, Path(scratch))
        sizes(benchmark, args.device)
        agreement(benchmark, args.device)


if __name__ == "__main__":
    main()
