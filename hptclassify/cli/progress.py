"""What a labelling run tells a person: progress and counts on a terminal, and problems anywhere."""

import os
import sys
import time
from collections.abc import Iterator

from hptclassify.cli.terminal import complain
from hptclassify.ensemble.languages import OTHER_LANGUAGE, OTHER_SCRIPT
from hptclassify.errors import DataError
from hptclassify.labels import LABELS
from hptclassify.records.reading import STDIN
from hptclassify.stream.lines import Chunk
from hptclassify.stream.output import Output
from hptclassify.stream.tally import Tally

_NAMED_FILES = 5


class Progress:
    def __init__(self, size: int | None, output: Output, quiet: bool) -> None:
        self.tally, self.started, self.before = output.tally, time.monotonic(), output.tally.lines
        self.shown = not quiet and sys.stderr is not None and sys.stderr.isatty()
        # Bytes give a percentage when the whole input is still to come and its `size` as JSONL is known.
        self.by_bytes = not self.before and size is not None
        self.bar = None
        if self.shown and not os.isatty(output.descriptor):  # records on the same screen would tear the bar
            from tqdm import tqdm

            total = size if self.by_bytes else None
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


def _unmatched(tally: Tally, options: list[str], fields: tuple[str, ...]) -> Iterator[str]:
    """A message for each file with no text field, and for each option whose path no record had."""
    textless = {file: keys for file, keys in tally.keys.items() if keys is not None}
    for file, keys in list(textless.items())[:_NAMED_FILES]:
        where, wanted = (
            "" if file == STDIN else f" in {file}",
            f"text at {' or '.join(fields)}" if fields else "a text field",
        )
        yield f"no record{where} has {wanted}. Keys seen: {', '.join(keys) or 'none'}. Name the text with --field PATH"
    if len(textless) > _NAMED_FILES:
        yield f"{len(textless):,} files in all have no text field"
    if len(textless) < len(tally.keys):
        yield from (f"no record has text at {option}" for option in options if option not in tally.matched)


def report(tally: Tally, fields: tuple[str, ...], context: str | None, only_flagged: bool, strict: bool) -> int:
    """Say what went wrong or unread, in a few lines however much did, and give the exit status."""
    for problem in tally.problems:
        complain(problem)
    if tally.broken > len(tally.problems):
        complain(
            f"{tally.broken:,} broken lines in all" + "; each has an error record" * (not (only_flagged or strict))
        )
    options = [f"--field {path}" for path in fields] + [f"--context {context}"] * bool(context)
    for message in (unmatched := list(_unmatched(tally, options, fields))):
        complain(message)
    if only_flagged and (unread := sum(tally.skipped.get(reason, 0) for reason in (OTHER_LANGUAGE, OTHER_SCRIPT))):
        complain(f"{unread:,} of {tally.lines:,} comments went unread, in an unsupported language or script")
    if tally.cut_retweets:
        complain(
            f"{tally.cut_retweets:,} retweets were cut short, and judged so. docs/input.md says how to get them whole"
        )
    return DataError.status if tally.broken or unmatched else 0
