"""What training says on stderr."""

import os
import sys
from typing import Any

from tqdm import tqdm

_SPEAKS = os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    if _SPEAKS:
        tqdm.write(message, file=sys.stderr)


def bar(**options: Any) -> tqdm:
    """A bar on a terminal, and an update a minute in a log."""
    return tqdm(
        disable=not _SPEAKS, leave=False, mininterval=0.5 if sys.stderr.isatty() else 60, maxinterval=60, **options
    )
