"""The `plp` command. Its imports take long enough to be interrupted, so they wait until that is caught."""

import os
import sys


def main() -> None:
    try:
        from plp.commands.main import main as commands

        commands()
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    # `python -m` puts the working directory first, where a user's compile.py would hide plp's own package.
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]
    main()
