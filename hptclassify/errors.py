"""Failures that a user can act on. Each carries its exit status, as in sysexits.h."""

from collections.abc import Iterator
from contextlib import contextmanager


class HptError(Exception):
    status = 70


class UsageError(HptError, ValueError):
    status = 2


class DataError(HptError):
    status = 65


class InputError(HptError):
    status = 66


class ModelError(HptError):
    status = 69


class WorkerError(HptError):
    status = 70


class OutputError(HptError):
    status = 74


@contextmanager
def os_errors_as(kind: type[HptError], action: str) -> Iterator[None]:
    """Report an operating system error as "cannot ACTION: reason". A closed pipe is not a failure, and passes."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise kind(f"cannot {action}: {error.strerror or error}") from error


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModelError(
            f"{error.name} is not installed: run `pip install '.[{extra}]'` in the hptclassify checkout"
        ) from error


@contextmanager
def needs_full_install() -> Iterator[None]:
    """The install for CPU labelling leaves out torch and what depends on it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModelError(f"{error.name} is not installed: run `pip install .` in the hptclassify checkout") from error
