"""Options that several commands share."""

import sys
from pathlib import Path

import click

from hptclassify.labels import VOTES

_FILE = click.Path(readable=False, allow_dash=True, path_type=Path)


def _or_stdin(context: click.Context, parameter: click.Parameter, paths: tuple[Path, ...]) -> tuple[Path, ...]:
    if not paths and not context.resilient_parsing and (not sys.stdin or sys.stdin.isatty()):
        raise click.MissingParameter(ctx=context, param=parameter)
    return paths or (Path("-"),)


files = click.argument("files", nargs=-1, required=True, metavar="FILE...", type=_FILE)
files_or_stdin = click.argument("files", nargs=-1, metavar="[FILE]...", type=_FILE, callback=_or_stdin)
model = click.option(
    "--model", default="default", metavar="NAME|DIR|HUB_ID", show_default=True, help="The ensemble to use."
)
vote = click.option(
    "--vote",
    type=click.Choice(VOTES, case_sensitive=False),
    default="weighted",
    show_default=True,
    help="How the members' answers combine.",
)
field = click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="PATH",
    help="Dotted path to the text. Repeat it to judge several fields together. Without it the usual fields are tried.",
)
lang = click.option(
    "--lang",
    default="auto",
    metavar="LANG",
    show_default=True,
    help="The comments' language, such as en, ta or ta-en; auto decides for each comment.",
    shell_complete=lambda _, __, typed: [lang for lang in ("auto", "en", "ta", "ta-en") if lang.startswith(typed)],
)
on_topic = click.option(
    "--on-topic",
    is_flag=True,
    help="The comments stand under a post about LGBT+ people, so hostility that names no target counts.",
)
context = click.option(
    "--context",
    metavar="PATH",
    help="The field with the title or post that a comment answers. Where that is about LGBT+ people, as --on-topic.",
)
labels = click.option(
    "--labels", default="", metavar="MAP", help="What a file's own labels mean, as in 0=none,1=anti_lgbt."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
threshold = click.option(
    "--threshold", type=click.FloatRange(0, 1), metavar="P", help="Flag when score is at least P, in place of the vote."
)
device = click.option(
    "--device",
    default="auto",
    metavar="DEVICE",
    show_default=True,
    help="cpu, cuda, cuda:N, or torch-cpu for the float model. auto takes every visible GPU, else the CPUs.",
)
