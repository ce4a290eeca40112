"""`plp check`"""

import pickle
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from compile.errors import LimitError
from compile.monitor import Monitor
from plp.analysis.report import Report
from plp.commands.check_output import as_json, as_text
from plp.commands.options import Inputs, format_option, limit_options, program_options
from plp.runtime.output import emit
from plp.runtime.supervisor import Limits, supervise

# With no --timeout, grounding gets so many seconds, and so many more for each that reading took.
GROUNDING_SECONDS, GROUNDING_FACTOR = 15, 3
TRACTABLE_SECONDS = 3  # the ground size of such a program predicts nothing, so it is worth less of a wait


@click.command("check")
@program_options
@format_option("text", "json")
@limit_options
def command(inputs: Inputs, form: str, limits: Limits) -> None:
    """Say what kind of program this is, and what it will cost to answer."""
    start = time.monotonic()
    report = supervise(partial(_read_off, inputs), limits)
    spent = time.monotonic() - start
    allowance = (TRACTABLE_SECONDS if report.liftable else GROUNDING_SECONDS) + GROUNDING_FACTOR * spent
    seconds = limits.timeout - spent if limits.timeout else allowance
    report = _refined(report, inputs, replace(limits, timeout=max(round(seconds, 1), 0.1)))
    emit(as_json(report) if form == "json" else as_text(report))
    if report.mistake:
        raise report.mistake


def _read_off(inputs: Inputs, monitor: Monitor) -> Report:
    from plp.analysis.checking import read_off

    program = inputs.load(monitor)
    with monitor.stage("classify"):
        return read_off(program, inputs.grounding)


def _refined(report: Report, inputs: Inputs, limits: Limits) -> Report:
    """The fullest report that grounding gives within the limits. A file keeps it if the worker is stopped."""
    with TemporaryDirectory() as folder:
        latest, stopped = Path(folder, "report"), None
        try:
            supervise(partial(_refine, report, inputs, latest), limits)
        except LimitError as error:
            stopped = error.message
        report = pickle.loads(latest.read_bytes()) if latest.exists() else report
    return replace(report, unfinished=report.unfinished or stopped)


def _refine(report: Report, inputs: Inputs, latest: Path, monitor: Monitor) -> None:
    from plp.analysis.checking import refinements

    draft = latest.with_suffix(".draft")
    for refined in refinements(report, inputs.load(Monitor()), inputs.grounding, monitor):
        draft.write_bytes(pickle.dumps(refined))
        draft.replace(latest)
