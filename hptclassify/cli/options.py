"""Options that several commands share."""

import click

from hptclassify.labels import LANGS, VOTES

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
    type=click.Choice(("auto", *LANGS), case_sensitive=False),
    default="auto",
    show_default=True,
    help="The comments' language; auto decides for each comment.",
)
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
