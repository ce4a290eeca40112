"""A script that prints a program in ProbLog's syntax, so that translating can be stopped at a limit.

Its arguments are the `GroundingOptions`, as JSON, and the program's files.
"""

import json
import sys
from pathlib import Path

from compile.errors import PlpError
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.interchange.problog import to_problog
from plp.language.loader import load_files


def main(options: str, *paths: str) -> None:
    try:
        text = to_problog(load_files(map(Path, paths)), GroundingOptions(**json.loads(options)), Monitor())
    except PlpError as error:
        sys.exit(error.message.partition("\n")[0])
    sys.stdout.buffer.write(text.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
