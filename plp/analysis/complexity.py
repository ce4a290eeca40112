"""The theorems of Cozman and Mauá that cover a program."""

from typing import NamedTuple

from plp.analysis.report import Report

_COVERED = ("acyclic", "stratified", "locally stratified")


class Theorem(NamedTuple):
    """A statement about the worst case of a class of programs, and not about any one of them."""

    measure: str
    complexity: str
    programs: str


def theorems(report: Report) -> list[Theorem]:
    """From the narrowest class to the widest."""
    if report.syntax.dialect == "asp":
        return []
    if report.obstacle:
        return _hardness(report)
    easy = Theorem("inferential", "polynomial", "positive queries in the tractable fragment")
    return [easy] if report.syntax.has_questions else [easy, *_hardness(report)]


def _hardness(report: Report) -> list[Theorem]:
    if why_not_covered(report):
        return []
    kind = "acyclic" if report.program_class == "acyclic" else "locally stratified"
    query = Theorem("query", "#P", f"{kind} programs")
    if report.syntax.propositional:
        return [Theorem("inferential", "#P", f"{kind} propositional programs"), query]
    return [
        Theorem("inferential", "#NP", f"{kind} programs of bounded arity"),
        Theorem("inferential", "#EXP", f"{kind} programs of any arity"),
        query,
    ]


def why_not_covered(report: Report) -> str | None:
    """What puts a program outside the language or the classes that the hardness theorems are for."""
    for name, place in report.syntax.extensions.items():
        return f"they leave out {name} ({place.file}:{place.line})"
    if report.program_class not in _COVERED:
        known = (
            "" if report.program_class == "not locally stratified" else ", and this is not known to be one"
        )
        return f"they are for locally stratified programs{known}"
    return None
