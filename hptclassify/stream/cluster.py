"""Worker processes, joined by torch.distributed over gloo. Rank 0 reads and writes, and works like the rest.

Chunks go point to point. Collectives would pad the last round and make every rank wait for the slowest.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from hptclassify.errors import WorkerError
from hptclassify.stream.labelling import Result
from hptclassify.stream.lines import Chunk
from hptclassify.stream.signals import Interrupts

Work = Callable[[Chunk], Result]

_MEETING = "HPTCLASSIFY_RENDEZVOUS"  # set for the workers that the plain command starts
_FOREVER = timedelta(days=3650)  # an idle pipe is no failure; a dead peer closes its socket


class Launch(NamedTuple):
    rank: int
    size: int
    here: int  # processes on this machine


def launched() -> Launch | None:
    """This process's place, if a launcher or our own rank 0 started it."""
    environ = os.environ
    if "LOCAL_RANK" not in environ or int(environ.get("WORLD_SIZE", 1)) < 2:
        return None
    return Launch(int(environ["RANK"]), int(environ["WORLD_SIZE"]), int(environ.get("LOCAL_WORLD_SIZE", 1)))


def _join() -> None:
    import torch.distributed as dist

    meeting = f"file://{os.environ[_MEETING]}" if _MEETING in os.environ else "env://"
    rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    dist.init_process_group("gloo", init_method=meeting, rank=rank, world_size=size, timeout=_FOREVER)


class _Lost(WorkerError):
    def __init__(self, rank: int, how: str = "") -> None:
        super().__init__(f"worker {rank} died{how}, so the output is incomplete. With -o FILE, --resume goes on")


def _transfer(direction: str, buffer: bytearray, rank: int) -> bytearray:
    import torch
    import torch.distributed as dist

    try:
        getattr(dist, direction)(torch.frombuffer(buffer, dtype=torch.uint8), rank)
    except RuntimeError as error:
        raise _Lost(rank) from error
    return buffer


def _send(message: object, rank: int) -> None:
    content = msgspec.msgpack.encode(message)
    for part in (len(content).to_bytes(8), content):
        _transfer("send", bytearray(part), rank)


def _receive(rank: int, kind: Any) -> Any:
    length = int.from_bytes(_transfer("recv", bytearray(8), rank))
    return msgspec.msgpack.decode(_transfer("recv", bytearray(length), rank), type=kind)


def _ask(rank: int, chunk: Chunk) -> Result:
    _send(chunk, rank)
    return _receive(rank, Result)


def _die_with_parent() -> None:
    os.read(0, 1)  # rank 0 holds the other end of this pipe, and never writes to it
    shutil.rmtree(Path(os.environ[_MEETING]).parent, ignore_errors=True)
    os._exit(0)


def serve(prepare: Callable[[], Work]) -> None:
    """The life of every rank but 0."""
    if _MEETING in os.environ:
        threading.Thread(target=_die_with_parent, daemon=True).start()
    _join()
    work = prepare()
    with suppress(_Lost):  # rank 0 has gone, and has said why
        while (chunk := _receive(0, Chunk | None)) is not None:
            _send(work(chunk), 0)


class Cluster:
    """Rank 0's side. It starts the other ranks unless a launcher already has."""

    def __init__(self, size: int, interrupts: Interrupts) -> None:
        self.size, self.interrupts = size, interrupts
        self.children: list[subprocess.Popen[bytes]] = []
        self.folder: str | None = None

    def _spawn(self) -> None:
        # They meet through a private file, so there is no port to collide on, and talk over loopback.
        self.folder = tempfile.mkdtemp(prefix="hptclassify-")
        os.environ.update(RANK="0", LOCAL_RANK="0", WORLD_SIZE=str(self.size), LOCAL_WORLD_SIZE=str(self.size))
        os.environ.update(
            {_MEETING: f"{self.folder}/rendezvous", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
        )
        signal.signal(signal.SIGCHLD, self._check_children)
        for rank in map(str, range(1, self.size)):
            command = [sys.executable, "-P", "-m", "hptclassify", *sys.argv[1:]]
            environment = os.environ | {"RANK": rank, "LOCAL_RANK": rank}
            self.children.append(subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, process_group=0))

    def _check_children(self, *_: object) -> None:
        for rank, child in enumerate(self.children, 1):
            if (status := child.poll()) is not None:
                how = f" of {signal.Signals(-status).name}" if status < 0 else f" with status {status}"
                self.interrupts.interrupt(_Lost(rank, how))

    def start(self) -> list[Work]:
        """A way to ask each of the other ranks."""
        if not launched():
            self._spawn()
        ThreadPoolExecutor(1).submit(_join).result()  # in a thread, so that signals are still handled
        return [partial(_ask, rank) for rank in range(1, self.size)]

    def finish(self) -> None:
        """Let a launcher's ranks end by themselves. Our own are stopped in `close`."""
        if not self.children:
            for rank in range(1, self.size):
                _send(None, rank)

    def close(self) -> None:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for child in self.children:
            child.kill()
            child.wait()
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
