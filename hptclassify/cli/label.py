"""hptclassify [FILE]..."""

import sys
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from hptclassify import __version__
from hptclassify.cli import options

EXIT_STATUSES = {
    "0": "done",
    "2": "wrong usage",
    "65": "some input was broken; all the rest is written",
    "66": "input not found",
    "69": "model not available",
    "70": "a worker died",
    "74": "output failed",
    "128+n": "stopped by signal n",
}
_EPILOG = """\b
Other commands, each with its own --help:
  hptclassify review FILE...   make a queue for people from labelled output
  hptclassify adapt FILE...    teach a copy of an ensemble their decisions
  hptclassify summary FILE...  count labelled output, by thread, author or hour
  hptclassify eval FILE...     score an ensemble on labelled comments
  hptclassify train RECIPE     build an ensemble
  hptclassify info             show an ensemble's members and provenance

\b
Exit status:
""" + "\n".join(f"  {status:6} {meaning}" for status, meaning in EXIT_STATUSES.items())


def _complete_first_word(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    from hptclassify.cli import COMMANDS

    names = [name for name in COMMANDS if typed and name.startswith(typed) and not ctx.params.get("files")]
    return [CompletionItem(name) for name in names] or [CompletionItem(typed, type="file")]


@click.command("hptclassify", epilog=_EPILOG)
@click.argument("files", nargs=-1, metavar="[FILE]...", shell_complete=_complete_first_word)
@options.vote
@options.model
@options.field
@options.lang
@options.threshold
@options.on_topic
@options.context
@click.option("--explain", is_flag=True, help="Give each flagged record the words that its flag rests on.")
@click.option("--only-flagged", is_flag=True, help="Write only the records labelled homophobic or transphobic.")
@click.option("--details", is_flag=True, help="Add probabilities, votes and weights. Implies --no-screen.")
@click.option("--no-screen", is_flag=True, help="Send every comment to every member.")
@options.device
@click.option(
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="Use N processes. By default there is one for each GPU, or one with a thread for each CPU.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False, allow_dash=True, path_type=Path),
    metavar="FILE",
    help="Write to FILE.",
)
@click.option("--resume", is_flag=True, help="With -o, go on from where a stopped run ended.")
@click.option("--strict", is_flag=True, help="Stop at the first broken line.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress or summary.")
@click.version_option(__version__, message="%(prog)s %(version)s")
@click.pass_context
def label(ctx: click.Context, /, **values: Any) -> int:
    """Label comments as homophobic, transphobic or none.

    Reads English, Tamil and Tamil-English from each FILE, or from standard input if there is none or it is -.
    It takes JSONL, JSON, CSV, TSV, Parquet and xlsx, compressed or not, and writes JSONL.
    Each record is written back as it came, in order, with one key added last:

    \b
      {"text":"lovely video","hpt":{"label":"none","score":0.002,"lang":"en",...}}

    The label is null when no model judged the text. Flags are for people to review.
    """
    if not values["files"] and sys.stdin and sys.stdin.isatty():
        click.echo(ctx.get_help(), err=True)
        return 2
    from hptclassify.cli.job import Job

    return Job(**values).run()
