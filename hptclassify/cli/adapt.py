"""hptclassify adapt"""

import json
from pathlib import Path
from typing import Any

import click

from hptclassify.cli import options
from hptclassify.cli.terminal import harmless, table


@click.command("adapt")
@options.files
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="The ensemble folder to write."
)
@options.model
@options.field
@options.labels
@options.lang
@options.on_topic
@options.device
@options.as_json
def adapt(
    files: tuple[Path, ...], out: Path, fields: tuple[str, ...], labels: str, as_json: bool, **engine: Any
) -> None:
    """Write a copy of an ensemble that has learnt from corrections, for --model.

    Each FILE is a reviewed queue, whose undecided rows are ignored, or any labelled file. A corrected comment keeps
    its corrected label, and similar comments move with it. The folder holds no comment text.
    """
    from hptclassify.ensemble.classifier import Classifier
    from hptclassify.evaluation.metrics import confusion, flagging
    from hptclassify.moderation import adapting
    from hptclassify.records.labelled import parse_label_map, read_labelled

    examples = [example for path in files for example in read_labelled(path, fields, parse_label_map(labels))]
    figures: dict[str, Any] = {}
    for lang, outcome in adapting.adapt(Classifier(**engine), examples, out).items():
        figures[lang] = {"corrections": len(outcome.hostile)}
        for when, flagged in (("before", outcome.before), ("after", outcome.after)):
            figures[lang][when] = {
                "missed": int((outcome.hostile & ~flagged).sum()),
                "false_flags": int((flagged & ~outcome.hostile).sum()),
                "flag_f1": flagging(confusion(outcome.hostile.astype(int), flagged.astype(int)))["f1"].item(),
            }
    if as_json:
        click.echo(json.dumps(figures, indent=2))
        return
    rows: list[list[object]] = [["lang", "", "corrections", "missed", "false flags", "flag F1"]]
    rows += [
        [lang, when, row["corrections"], *row[when].values()]
        for lang, row in figures.items()
        for when in ("before", "after")
    ]
    click.echo(f'{table(rows, 2)}\n\n"after" judges each correction by a fit that held it out.')
    click.echo(harmless(f"Wrote {out}, which has learnt from all of them. Use it with --model {out}"))
