"""The `sluice` that pip puts on the PATH, which becomes the real command."""

import os
import signal
import sys

from . import _locate


def main() -> None:
    command = _locate.prefix() / "bin" / "sluice"
    # Python ignores these, and the command and the programs that it runs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(command, [str(command), *sys.argv[1:]])
    except OSError as error:
        print(f"sluice: cannot run {command}: {error.strerror}", file=sys.stderr)
        sys.exit(3)
