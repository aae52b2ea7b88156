"""Stop at once on a signal, except in the middle of a line."""

import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_PATIENCE = 1.0  # seconds that a signal waits for the reader of the output to take any more of a line


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.status = 128 + number


def _nudge(wakeups: int) -> None:
    """After a signal, keep waking the main thread. Each nudge is a signal too, and so brings the next.

    Python runs handlers there alone. It would sleep through a signal that another thread received, or one that came
    just before it began to wait for a pipe.
    """
    while os.read(wakeups, 512):
        time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGURG)


class Interrupts:
    """Signal handlers call `interrupt`. Only the main thread may use this."""

    def __init__(self) -> None:
        self._holding = False
        self._waiting: BaseException | None = None
        self._deadline = math.inf

    def install(self) -> None:
        wakeups, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)
        signal.signal(signal.SIGURG, lambda *_: None)
        threading.Thread(target=_nudge, args=[wakeups], daemon=True).start()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # leave nohup alone
                signal.signal(number, self._stop)

    def _stop(self, number: int, _: FrameType | None) -> None:
        self.interrupt(Stopped(number))

    def interrupt(self, reason: BaseException) -> None:
        """Raise `reason` now, or when `held` ends. A second interruption does not wait."""
        if not self._holding or self._waiting:
            raise reason
        self._waiting = reason
        self.made_progress()

    def made_progress(self) -> None:
        self._deadline = time.monotonic() + _PATIENCE

    def check_stalled(self) -> None:
        """Raise a held interruption if the output has stood still since it came."""
        if self._waiting and time.monotonic() > self._deadline:
            raise self._waiting

    @contextmanager
    def held(self) -> Iterator[None]:
        outer, self._holding = self._holding, True
        try:
            yield
        finally:
            self._holding = outer
        if self._waiting and not outer:
            reason, self._waiting = self._waiting, None
            raise reason
