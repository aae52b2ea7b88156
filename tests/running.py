"""Run the installed command."""

import json
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

PROGRAM = str(Path(sys.executable).parent / "hptclassify")
ROOT = Path(__file__).parent.parent
PATIENCE = 300  # seconds; only a hang takes this long

HOMOPHOBIC = "Gay people are disgusting and should be ashamed."
TRANSPHOBIC = "Trans people are sick and should not be allowed in public."
HARMLESS = "lovely video, thanks for sharing"


def hpt(*args, input=b"", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": PATIENCE} | options
    if "stdin" not in options:
        options["input"] = input
    return subprocess.run([PROGRAM, *map(str, args)], **options)


def start(*args, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([PROGRAM, *map(str, args)], bufsize=0, **pipes | options)


def jsonl(*texts):
    return b"".join(json.dumps({"id": index, "text": text}).encode() + b"\n" for index, text in enumerate(texts))


def many(count):
    return jsonl(*(f"{HOMOPHOBIC if index % 7 == 0 else HARMLESS} {index}" for index in range(count)))


def verdicts(output):
    return [json.loads(line)["hpt"] for line in output.split(b"\n")[:-1]]


def ask(process, text):
    """Send one comment to a running filter and wait for its answer."""
    process.stdin.write(jsonl(text))
    assert select.select([process.stdout], [], [], PATIENCE)[0]
    return verdicts(process.stdout.readline())[0]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def member(classifier, name):
    return classifier.cascades[False]["en"].loader.member(name)
