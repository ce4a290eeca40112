"""The `plp` command. Its imports take long enough to be interrupted, so they wait until that is caught."""

import os
import sys


def main() -> None:
    try:
        _replace_closed_streams()
        from plp.commands.main import main as commands

        commands()
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(130)
    finally:
        _drop_unwritable_output()


def _replace_closed_streams() -> None:
    """Otherwise the next files to be opened would take their numbers. Writing a result must still fail."""
    for name, access in ("stdin", os.O_RDONLY), ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY):
        if getattr(sys, name) is None:
            os.set_inheritable(descriptor := os.open(os.devnull, access), True)
            setattr(sys, name, os.fdopen(descriptor, "r" if name == "stdin" else "w"))


def _drop_unwritable_output() -> None:
    """The failure has been reported. Python would try again on its way out, and complain in its own words."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


if __name__ == "__main__":
    # `python -m` puts the working directory first, where a user's compile.py would hide plp's own package.
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]
    main()
