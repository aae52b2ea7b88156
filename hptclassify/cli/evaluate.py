"""hptclassify eval"""

import json
from pathlib import Path
from typing import Any

import click

from hptclassify.cli import options
from hptclassify.cli.terminal import harmless, table
from hptclassify.errors import OutputError, UsageError, needs_extra, os_errors_as
from hptclassify.files import refuse_to_replace


def _as_text(name: str, figures: dict[str, Any]) -> str:
    from hptclassify.evaluation import tables

    parts = [tables.overview(figures)]
    parts += [tables.classes(*system) for system in tables.systems(figures).items()]
    parts += [tables.thresholds(figures), *(tables.groups(field, figures) for field in figures["by"])]
    return "\n\n".join([f"{harmless(name)}: {tables.caption(figures)}", *map(table, parts), *tables.wanted(figures)])


@click.command("eval")
@options.files
@options.model
@options.vote
@options.field
@options.lang
@options.threshold
@options.on_topic
@options.context
@options.labels
@click.option(
    "--precision",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Name the lowest threshold that reaches this precision.",
)
@click.option(
    "--recall", type=click.FloatRange(0, 1), metavar="R", help="Name the highest threshold that reaches this recall."
)
@options.device
@click.option("--by", multiple=True, metavar="FIELD", help="Also give figures for each value of this record field.")
@options.as_json
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write a page with plots and errors.",
)
def evaluate(
    files: tuple[Path, ...],
    fields: tuple[str, ...],
    context: str | None,
    labels: str,
    precision: float | None,
    recall: float | None,
    by: tuple[str, ...],
    as_json: bool,
    report: Path | None,
    **engine: Any,
) -> None:
    """Score an ensemble on labelled comments, in any format that labelling reads.

    Gives precision, recall and F1 by class, macro and weighted F1 with 95% bootstrap intervals, and the confusion
    matrix: as run with these options, and for each vote and each member.
    """
    from hptclassify.ensemble.classifier import Classifier
    from hptclassify.evaluation.scoring import Scored
    from hptclassify.records.labelled import parse_label_map, read_labelled

    sets = {str(path): read_labelled(path, fields, parse_label_map(labels)) for path in files}
    known = {key: None for examples in sets.values() for example in examples for key in example.fields}
    if missing := [field for field in by if field.lower() not in known]:
        raise UsageError(f"no record has the field {missing[0]}; --by takes one of {', '.join(known)}")
    if report:
        refuse_to_replace(report, files)
        with needs_extra("report"):
            from hptclassify.evaluation.report import page

    classifier = Classifier(**engine)
    results = {name: Scored.run(classifier, examples, context) for name, examples in sets.items()}
    wanted = {name: value for name, value in (("precision", precision), ("recall", recall)) if value is not None}
    figures = {name: scored.figures(by, wanted) for name, scored in results.items()}
    click.echo(json.dumps(figures, indent=2) if as_json else "\n\n\n".join(_as_text(*item) for item in figures.items()))
    if report:
        with os_errors_as(OutputError, f"write {report}"):
            report.write_bytes(page(classifier.folder.manifest.name, results, figures))
