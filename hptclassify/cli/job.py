"""One labelling run: joins the stream to the ensemble."""

import os
import shlex
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from hptclassify import __version__
from hptclassify.cli.progress import Progress, report
from hptclassify.ensemble.classifier import Classifier
from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.runtime import devices
from hptclassify.errors import OutputError, UsageError, needs_full_install, os_errors_as
from hptclassify.files import checksum
from hptclassify.labels import Vote
from hptclassify.records.reading import BLOCK, STDIN
from hptclassify.stream import cluster
from hptclassify.stream.labelling import Labeller
from hptclassify.stream.lines import Chunk, read_chunks, stat_inputs
from hptclassify.stream.ordering import ordered_map
from hptclassify.stream.output import Output
from hptclassify.stream.resuming import FileOutput
from hptclassify.stream.signals import Interrupts, Stopped

_GPU_CHUNK = 2**20  # bytes
_COMPRESSORS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd", ".lz4": "lz4"}
_CONVERTERS = {
    **dict.fromkeys((".csv", ".html", ".htm"), "hptclassify review --all - -o {}"),
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".tsv"), "hptclassify review --all - -o FILE.csv"),
    ".parquet": "duckdb -c \"copy (from read_json('/dev/stdin')) to '{}'\"",
    ".zip": "zip {} -",
    **{suffix: program + " > {}" for suffix, program in _COMPRESSORS.items()},
}


@dataclass
class Job:
    files: tuple[str, ...]
    vote: Vote
    model: str
    fields: tuple[str, ...]
    lang: str
    threshold: float | None
    on_topic: bool
    context: str | None
    explain: bool
    only_flagged: bool
    details: bool
    no_screen: bool
    device: str
    workers: int | None
    output: Path | None
    resume: bool
    strict: bool
    quiet: bool

    def __post_init__(self) -> None:
        self.files = self.files or (STDIN,)
        self.output = None if self.output == Path(STDIN) else self.output
        if self.output and (converter := _CONVERTERS.get(self.output.suffix.lower())):
            command = converter.format(shlex.quote(str(self.output)))
            raise UsageError(
                f"the output is plain JSONL, which {self.output} would not be. Use: hptclassify FILE | {command}"
            )
        self.device = devices.resolve(self.device)
        self.interrupts = Interrupts()
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # the cores are busy with other chunks

    def _labeller(self, folder: Folder, processes: int) -> Labeller:
        classifier = Classifier(
            folder,
            vote=self.vote,
            lang=self.lang,
            threshold=self.threshold,
            on_topic=self.on_topic,
            explain=self.explain,
            details=self.details,
            screen=not self.no_screen,
            device=self.device,
            threads=max(devices.usable_cpus() // processes, 1),
        )
        return Labeller(classifier, self.fields, self.context, self.only_flagged, self.strict)

    def _identity(self, folder: Folder, inputs: list[os.stat_result]) -> dict[str, str]:
        """All that decides the output. A pipe's content is checked as it is read again."""
        options = (self.vote, self.fields, self.lang, self.threshold, self.only_flagged, self.details, self.no_screen)
        return {
            "input": repr([checksum(Path(name)) for name in self._regular(inputs)]),
            "model": folder.identity,
            "set of options": repr((*options, self.on_topic, self.context, self.explain, self.strict, self.device)),
            "version of hptclassify": __version__,
        }

    def _open_output(self, folder: Folder, inputs: list[os.stat_result]) -> Output:
        path, name = self.output, str(self.output or "standard output")
        with os_errors_as(OutputError, f"write to {name}"):
            target = os.fstat(1) if path is None else path.stat() if path.exists() else None
            regular = target is None or stat.S_ISREG(target.st_mode)
            if target and regular and any(os.path.samestat(target, source) for source in inputs):
                raise UsageError(f"{name} is also the input: write to another file")
            if path and regular:
                identity, exact = self._identity(folder, inputs), self.device == "cpu"
                return FileOutput(path.resolve(), identity, self.resume, exact, self.interrupts)
            if self.resume:
                raise UsageError("--resume needs -o FILE, where FILE is a regular file")
            return Output(os.open(path, os.O_WRONLY) if path else os.dup(1), name, self.interrupts)

    def _chunks(self, names: Iterable[str]) -> Iterator[Chunk]:
        for name in names:
            yield from read_chunks(name, self.fields, _GPU_CHUNK if self.device.startswith("cuda") else BLOCK)

    def _regular(self, inputs: list[os.stat_result]) -> list[str]:
        """The inputs that can be read more than once."""
        named = zip(self.files, inputs, strict=True)
        return [name for name, status in named if name != STDIN and stat.S_ISREG(status.st_mode)]

    def _checked_chunks(self, inputs: list[os.stat_result]) -> Iterator[Chunk]:
        """All the input. A file that cannot be read as comments fails here, before any output.

        The first file stays open after its check, since a workbook is slow to open.
        """
        regular, first = self._regular(inputs), self._chunks(self.files[:1])
        head = list(islice(first, 1)) if self.files[0] in regular else []
        for name in regular:
            if name != self.files[0]:
                next(self._chunks([name]), None)
        return chain(head, first, self._chunks(self.files[1:]))

    def _jsonl_size(self, inputs: list[os.stat_result]) -> int | None:
        """For the progress bar alone, so names are evidence enough. Other formats grow as they are read."""
        plain = [name for name in self._regular(inputs) if name.endswith((".jsonl", ".ndjson"))]
        return sum(status.st_size for status in inputs) if len(plain) == len(inputs) else None

    def _processes(self, inputs: list[os.stat_result]) -> int:
        if self.workers or self.device != "cuda":
            return self.workers or 1
        size = sum(status.st_size for status in inputs)
        return devices.gpu_processes(max(devices.visible_gpus(), 1), devices.usable_cpus(), size)

    def _lead(self, launch: cluster.Launch | None) -> int:
        inputs = stat_inputs(self.files)
        size, here = (launch.size, launch.here) if launch else [self._processes(inputs)] * 2
        chunks = self._checked_chunks(inputs)
        if size > 1:
            with needs_full_install():
                import torch  # noqa: F401  # the workers talk through it
        folder = Folder.open(self.model)
        with ExitStack() as stack:
            output = stack.enter_context(closing(self._open_output(folder, inputs)))
            _silence_stdout()
            others = stack.enter_context(closing(cluster.Cluster(size, self.interrupts)))
            workers = others.start() if size > 1 else []
            # Two chunks at a time in this process: one is parsed and cleaned while the other is in the networks.
            workers += [self._labeller(folder, here)] * 2
            progress = stack.enter_context(closing(Progress(self._jsonl_size(inputs), output, self.quiet)))
            results = ordered_map(workers, output.remaining(chunks))
            while not (self.strict and output.tally.broken):
                if (done := next(results, None)) is None:
                    others.finish()
                    break
                chunk, result = done
                output.write(chunk, result.output, result.tally)
                progress.advance(chunk)
            output.finish(complete=not (self.strict and output.tally.broken))
        progress.summarise()
        return report(output.tally, self.fields, self.context, self.only_flagged, self.strict)

    def run(self) -> int:
        launch = cluster.launched()
        if launch and launch.rank:
            _silence_stdout()
            cluster.serve(lambda: self._labeller(Folder.open(self.model), launch.here))
            return 0
        try:
            self.interrupts.install()
            return self._lead(launch)
        except Stopped as stopped:
            return stopped.status


def _silence_stdout() -> None:
    """Libraries print there, gloo among them. Records go out through a descriptor of their own."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
