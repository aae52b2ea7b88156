"""Print the man page, made from the commands' own help: python -m hptclassify.cli.manual > man/hptclassify.1"""

import inspect
from collections.abc import Iterator

import click

from hptclassify import __version__
from hptclassify.cli import COMMANDS
from hptclassify.cli.label import EXIT_STATUSES, label

_EXAMPLES = {
    "Label a file:": "hptclassify comments.jsonl > labelled.jsonl",
    "List what to review, the most likely first:": (
        "hptclassify --only-flagged comments.jsonl | jq -sc 'sort_by(-.hpt.score)[]'"
    ),
    "Go on with a long job after it was stopped:": "hptclassify archive.jsonl -o labelled.jsonl --resume",
    "Turn on completion in bash (zsh_source and fish_source also exist):": (
        'eval "$(_HPTCLASSIFY_COMPLETE=bash_source hptclassify)"'
    ),
}


def _escaped(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq")


def _literal(text: str) -> list[str]:
    return [".RS", ".nf", *(_escaped(line.strip()) for line in text.splitlines()), ".fi", ".RE"]


def _description(command: click.Command) -> Iterator[str]:
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        yield ".PP"
        yield from _literal(paragraph[2:]) if paragraph[0] == "\b" else map(_escaped, paragraph.splitlines())


def _options(command: click.Command) -> Iterator[str]:
    for parameter in command.params:
        if isinstance(parameter, click.Option) and (record := parameter.get_help_record(click.Context(command))):
            yield from (".TP", f"\\fB{_escaped(record[0])}\\fR", _escaped(record[1]))


def manual() -> str:
    lines = [f'.TH HPTCLASSIFY 1 "" "hptclassify {__version__}" "User Commands"', ".SH NAME"]
    lines += ["hptclassify \\- label comments as homophobic, transphobic or neither", ".SH SYNOPSIS", ".nf"]
    for name, command in ({"": label} | COMMANDS).items():
        usage = " ".join(command.collect_usage_pieces(click.Context(command)))
        lines.append(f"\\fB{f'hptclassify {name}'.strip()}\\fR {usage}")
    lines += [".fi", ".SH DESCRIPTION", *list(_description(label))[1:], ".SH OPTIONS", *_options(label), ".SH COMMANDS"]
    for name, command in COMMANDS.items():
        lines += [f".SS hptclassify {name}", *list(_description(command))[1:], *_options(command)]
    lines.append(".SH EXIT STATUS")
    for status, meaning in EXIT_STATUSES.items():
        lines += [".TP", f".B {status}", meaning]
    lines.append(".SH EXAMPLES")
    for purpose, example in _EXAMPLES.items():
        lines += [_escaped(purpose), *_literal(example)]
    return "\n".join(lines)


if __name__ == "__main__":
    print(manual())
