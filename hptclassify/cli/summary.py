"""hptclassify summary"""

import json
from pathlib import Path
from typing import Any

import click

from hptclassify.cli import options
from hptclassify.cli.terminal import table
from hptclassify.errors import UsageError
from hptclassify.labels import LABELS

_COUNTS = ("records", *LABELS, "unread", "broken")
_WIDEST_GROUP = 60  # characters


def _percent(rate: float | None, interval: tuple[float, float]) -> str:
    return "-" if rate is None else f"{rate:.1%} ({interval[0]:.1%}-{interval[1]:.1%})"


def _row(name: str, figures: dict[str, Any]) -> list[str]:
    rate = _percent(figures["flag_rate"], figures["interval"])
    return [name[:_WIDEST_GROUP], *(f"{figures[key]:,}" for key in _COUNTS), rate]


@click.command("summary")
@options.files_or_stdin
@click.option("--by", metavar="FIELD", help="Also count each value of this field, such as a thread or an author.")
@click.option("--per", type=click.Choice(("hour", "day"), case_sensitive=False), help="Take --by as a time, in UTC.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Show only the N worst groups.")
@click.option(
    "--checked",
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="A random sample with people's decisions, from which to estimate the true rate.",
)
@options.field
@options.labels
@options.as_json
def summary(
    files: tuple[Path, ...],
    by: str | None,
    per: Any,
    top: int | None,
    checked: Path | None,
    fields: tuple[str, ...],
    labels: str,
    as_json: bool,
) -> None:
    """Count labelled output: each label, unread and broken records, and the flag rate with its 95% interval.

    Groups come worst first, so that a raid on one thread or in one hour stands out.
    """
    from hptclassify.moderation import counting
    from hptclassify.moderation.results import read_results
    from hptclassify.records.labelled import parse_label_map, read_labelled

    if per and not by:
        raise UsageError("--per needs --by FIELD, the field that holds the time")
    sample = checked and read_labelled(checked, fields, parse_label_map(labels))
    figures = counting.count(read_results(files), by, per)
    if by:
        figures["groups"] = figures["groups"][:top]
    if sample:
        figures["true_rate"] = counting.true_rate(figures, sample)
    if as_json:
        click.echo(json.dumps(figures, indent=2))
        return
    groups = [_row(group["group"], group) for group in figures.get("groups", ())]
    click.echo(table([[by or "", *_COUNTS, "flag rate (95%)"], _row("all", figures), *groups]))
    if true := figures.get("true_rate"):
        click.echo(
            f"\nEstimated true rate: {_percent(true['rate'], true['interval'])}, from {true['checked']:,} checked"
        )
