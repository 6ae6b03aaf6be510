"""The `valuespace` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would only act once the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["valuespace", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
