"""hptclassify train"""

import json
from pathlib import Path

import click

from hptclassify.cli import options
from hptclassify.errors import needs_extra


@click.command("train")
@click.argument("recipe")
@click.option(
    "--data",
    required=True,
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder that the recipe's paths start from.",
)
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="The ensemble folder to write.")
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a recipe value, as in transformer.epochs=3. A * in KEY matches any name.",
)
@click.option(
    "--base", "bases", multiple=True, metavar="OLD=NEW", help="Use the base model NEW wherever the recipe has OLD."
)
@click.option(
    "--only", multiple=True, metavar="MEMBER", help="Fine-tune just this member, for a later full run to use."
)
@options.labels
@click.option("--dry-run", is_flag=True, help="Check the data and print the plan as JSON. Nothing is downloaded.")
def train(
    recipe: str,
    data: Path,
    out: Path | None,
    settings: tuple[str, ...],
    bases: tuple[str, ...],
    only: tuple[str, ...],
    labels: str,
    dry_run: bool,
) -> None:
    """Build an ensemble from RECIPE, a shipped name or a TOML file.

    The shipped recipes are default, large, own, indonesian, nozza, nozza-augmented, sammaan, sammaan-ta and
    sammaan-ta-en.
    To resume a stopped run, give the same command again.
    """
    import msgspec

    from hptclassify.training.data.corpus import Corpus
    from hptclassify.training.recipe import load_recipe

    if out is None and not dry_run:
        raise click.UsageError("Missing option '--out'.")
    if labels:
        settings = (*settings, f"data.*.labels={json.dumps(labels)}")
    corpus = Corpus.load(load_recipe(recipe, settings, bases), data)
    if dry_run or out is None:
        members = [{"name": name} | msgspec.to_builtins(spec) for name, spec in corpus.recipe.members.items()]
        click.echo(json.dumps({"name": corpus.recipe.name, "members": members, "data": corpus.counts()}, indent=2))
        return
    with needs_extra("train"):
        from hptclassify.training.build import Build

        Build(corpus, out).run(only)
