"""What to tell the user when no exact method will do."""

from collections.abc import Mapping

from backends.model import Request
from compile.errors import LimitError

MAX_NAMED = 3


def warning(request: Request, refusals: Mapping[str, str]) -> str:
    return f"exact inference may be out of reach: {refusals['sdd']}\n{_way_out(request)}"


def out_of_reach(request: Request, refusals: Mapping[str, str]) -> LimitError:
    return LimitError(
        f"exact inference is out of reach: {refusals['sdd']}\n{_culprits(request)}\n{_way_out(request)}\n"
        "To go on until memory runs out, use --backend sdd."
    )


def _culprits(request: Request) -> str:
    """The planner has split the program as far as it can, so the part that failed says who is to blame."""
    queries, evidence = request.program.queries, request.program.evidence
    names = list(dict.fromkeys(question.name for question in queries or evidence))
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    subject = "the answer to" if queries else "the evidence on"
    return f"It is {subject} {', '.join(names[:MAX_NAMED]) or 'the observable atoms'}{more} that is too hard."


def _way_out(request: Request) -> str:
    if request.varying or request.worlds:
        return "Fewer queries or observations may bring it within reach."
    return "For an estimate with a confidence interval, use --backend sample."
