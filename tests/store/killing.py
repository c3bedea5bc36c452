"""Commands in processes of their own, killed just before one of their changes to the disk."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

_CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir"}


@contextmanager
def killer():
    """Yields run(arguments, at, signal). That gives the number of changes, or None after a kill."""
    with subprocess.Popen(
        [sys.executable, "-m", __name__],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:

        def run(arguments, at=None, signal=None):
            print(
                json.dumps([list(map(str, arguments)), at, signal]), file=server.stdin, flush=True
            )
            *changes, status = server.stdout.readline().split()
            assert changes or int(status) == -signal, f"{arguments} ended with {status}"
            return int(changes[0]) if changes else None

        yield run


def _run(arguments, at, signal):
    changes, answer = count(), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    def audit(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in _CHANGES) and next(changes) == at:
            os.kill(os.getpid(), signal)

    sys.addaudithook(audit)
    try:
        main(arguments, standalone_mode=False)
    except click.ClickException:
        if arguments[0] != "status":  # Which may well find no study.
            raise
    os.write(answer, b"%d " % next(changes))
    os._exit(0)


if __name__ == "__main__":
    import click

    import gazelab.analysis.bids
    import gazelab.analysis.importing
    import gazelab.analysis.pipeline
    import gazelab.analysis.report  # noqa: F401 Imported once, so that each command starts at once.
    from gazelab.cli import main

    for line in sys.stdin:
        if not (child := os.fork()):
            _run(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
