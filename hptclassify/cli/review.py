"""hptclassify review"""

from pathlib import Path

import click

from hptclassify.cli import options
from hptclassify.cli.terminal import inform
from hptclassify.errors import OutputError, UsageError, os_errors_as
from hptclassify.files import refuse_to_replace, write_whole


@click.command("review")
@options.files_or_stdin
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The queue to write, ending in .html or .csv.",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="The N most likely comments, flagged or not.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="N random comments, for summary --checked.")
@click.option("--all", "everything", is_flag=True, help="Every record, with those that no model read at the end.")
@options.field
def review(
    files: tuple[Path, ...],
    output: Path,
    top: int | None,
    sample: int | None,
    everything: bool,
    fields: tuple[str, ...],
) -> None:
    """Make a queue for people from labelled output: the flagged comments, the most likely first.

    A CSV queue opens in a spreadsheet and has an empty column for the decision. An HTML queue is one page that works
    offline, with a key for each decision. Either gives a file of decisions for adapt.
    """
    from hptclassify.moderation import queue
    from hptclassify.moderation.results import read_results

    writers = {".csv": queue.as_csv, ".html": queue.as_page, ".htm": queue.as_page}
    if output.suffix.lower() not in writers:
        raise UsageError(f"a queue's name ends in .html or .csv, unlike {output}")
    if top and sample:
        raise UsageError("give --top or --sample, not both")
    refuse_to_replace(output, files)
    if output.suffix.lower() == ".csv" and queue.holds_decisions(output):
        raise UsageError(f"{output} holds decisions, which a new queue would replace: move it, or choose another name")
    items = queue.items(queue.choose(read_results(files), top, sample, everything), fields)
    with os_errors_as(OutputError, f"write {output}"):
        write_whole(output, writers[output.suffix.lower()](items))
    inform(f"{len(items):,} comments to review in {output}")
