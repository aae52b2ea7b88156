"""hptclassify eval"""

import json
from pathlib import Path
from typing import Any

import click

from hptclassify.cli import options
from hptclassify.cli.terminal import harmless, table
from hptclassify.errors import OutputError, UsageError, needs_extra, os_errors_as


def _as_text(name: str, figures: dict[str, Any]) -> str:
    from hptclassify.evaluation import tables

    parts = [tables.overview(figures)]
    parts += [tables.classes(*system) for system in tables.systems(figures).items()]
    parts += [tables.thresholds(figures), *(tables.groups(field, figures) for field in figures["by"])]
    return "\n\n".join([f"{harmless(name)}: {tables.caption(figures)}", *map(table, parts)])


@click.command("eval")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(readable=False, path_type=Path))
@options.model
@options.vote
@options.field
@options.lang
@options.threshold
@options.device
@click.option("--by", multiple=True, metavar="FIELD", help="Also give figures for each value of this record field.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write a page with plots and errors.",
)
def evaluate(
    files: tuple[Path, ...],
    fields: tuple[str, ...],
    by: tuple[str, ...],
    as_json: bool,
    report: Path | None,
    **engine: Any,
) -> None:
    """Score an ensemble on labelled comments in JSONL, CSV or TSV.

    Gives precision, recall and F1 by class, macro and weighted F1 with 95% bootstrap intervals, and the confusion
    matrix: as run with these options, and for each vote and each member.
    """
    from hptclassify.ensemble.classifier import Classifier
    from hptclassify.evaluation.labelled import read_labelled
    from hptclassify.evaluation.scoring import Scored

    sets = {str(path): read_labelled(path, fields) for path in files}
    known = {key: None for examples in sets.values() for example in examples for key in example.fields}
    if missing := [field for field in by if field.lower() not in known]:
        raise UsageError(f"no record has the field {missing[0]}; --by takes one of {', '.join(known)}")
    if report:
        if report.resolve() in map(Path.resolve, files):
            raise UsageError(f"{report} is also the input: write the report to another file")
        with needs_extra("report"):
            from hptclassify.evaluation.report import page

    classifier = Classifier(**engine)
    results = {name: Scored.run(classifier, examples) for name, examples in sets.items()}
    figures = {name: scored.figures(by) for name, scored in results.items()}
    click.echo(json.dumps(figures, indent=2) if as_json else "\n\n\n".join(_as_text(*item) for item in figures.items()))
    if report:
        with os_errors_as(OutputError, f"write {report}"):
            report.write_bytes(page(classifier.folder.manifest.name, results, figures))
