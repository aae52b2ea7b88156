"""The command line. Commands import the engine only when they run, so help is quick."""

import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click

from hptclassify.cli.adapt import adapt
from hptclassify.cli.evaluate import evaluate
from hptclassify.cli.info import info
from hptclassify.cli.label import label
from hptclassify.cli.review import review
from hptclassify.cli.summary import summary
from hptclassify.cli.terminal import Complaints, complain
from hptclassify.cli.train import train
from hptclassify.errors import HptError, OutputError

COMMANDS: dict[str, click.Command] = {
    command.name or "": command for command in (review, adapt, summary, evaluate, train, info)
}


class _Program(click.Command):
    """Labelling takes no command name, so the first word is a command only if it is one of ours."""

    def make_context(self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any) -> click.Context:
        if args and args[0] in COMMANDS:
            return COMMANDS[args[0]].make_context(f"{info_name} {args[0]}", args[1:], parent, **extra)
        return label.make_context(info_name, args, parent, **extra)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            status = ctx.command.invoke(ctx)
            if sys.stdout:
                sys.stdout.flush()
            return status
        except BrokenPipeError:  # click would make this status 1
            return 128 + signal.SIGPIPE


def run(args: Sequence[str]) -> int:
    try:
        program = _Program("hptclassify")
        return program.main(args, "hptclassify", standalone_mode=False, help_option_names=["-h", "--help"]) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 128 + signal.SIGINT
    except HptError as error:
        complain(str(error))
        return error.status
    except OSError as error:
        complain(f"cannot write {error.filename or 'the output'}: {error.strerror}")
        return OutputError.status


def _hold_closed_streams() -> None:
    """A file that we open must not take the number of a closed standard stream. Writing to one still fails."""
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) < 3:
        pass
    os.close(descriptor)


def main() -> None:
    _hold_closed_streams()
    logging.getLogger("hptclassify").addHandler(Complaints())
    status = run(sys.argv[1:])
    with suppress(OSError, AttributeError):
        sys.stderr.flush()
    os._exit(status)  # threads may still be reading a pipe or running a batch, and nothing needs them to finish
