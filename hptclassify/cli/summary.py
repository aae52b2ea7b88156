"""What a labelling run tells a person: progress and counts on a terminal, and problems anywhere."""

import os
import stat
import sys
import time

from hptclassify.cli.terminal import complain
from hptclassify.errors import DataError
from hptclassify.labels import LABELS
from hptclassify.stream.lines import Chunk
from hptclassify.stream.output import Output
from hptclassify.stream.tally import Tally


class Progress:
    def __init__(self, inputs: list[os.stat_result], output: Output, quiet: bool) -> None:
        self.tally, self.started, self.before = output.tally, time.monotonic(), output.tally.lines
        self.shown = not quiet and sys.stderr is not None and sys.stderr.isatty()
        # Bytes give a percentage when the whole input is still to come and has a size. Otherwise count lines.
        self.by_bytes = not self.before and all(stat.S_ISREG(source.st_mode) for source in inputs)
        self.bar = None
        if self.shown and not os.isatty(output.descriptor):  # records on the same screen would tear the bar
            from tqdm import tqdm

            total = sum(source.st_size for source in inputs) if self.by_bytes else None
            unit = "B" if self.by_bytes else " lines"
            self.bar = tqdm(total=total, initial=self.before, unit=unit, unit_scale=True, leave=False)

    def advance(self, chunk: Chunk) -> None:
        if self.bar is not None:
            self.bar.update(len(chunk.data) if self.by_bytes else self.tally.lines - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()

    def summarise(self) -> None:
        if self.shown:
            tally, seconds = self.tally, time.monotonic() - self.started
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in tally.skipped.items())
            counts = [f"{tally.labels.get(label, 0):,} {label}" for label in LABELS]
            counts += [
                f"{sum(tally.skipped.values()):,} skipped" + (f" ({reasons})" if reasons else ""),
                f"{tally.broken:,} broken",
            ]
            rate = (tally.lines - self.before) / seconds
            complain(f"{tally.lines:,} lines in {seconds:.1f} s ({rate:,.0f}/s): {', '.join(counts)}")


def report(tally: Tally, fields: tuple[str, ...], wrote_errors: bool) -> int:
    """Say what went wrong, in a few lines however much did, and give the exit status."""
    for problem in tally.problems:
        complain(problem)
    if tally.broken > len(tally.problems):
        complain(f"{tally.broken:,} broken lines in all" + ("; each has an error record" if wrote_errors else ""))
    textless = bool(tally.skipped) and not tally.found_text
    if textless:
        wanted = f"text at {' or '.join(fields)}" if fields else "a text field"
        complain(
            f"no record has {wanted}. Keys seen: {', '.join(tally.keys) or 'none'}. Name the text with --field PATH"
        )
    return DataError.status if tally.broken or textless else 0
