"""`plp bn query`."""

import json
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

import bn
from bn.inference.conditioning import RULES, Rule
from bn.inference.factors import Expansion
from bn.sets.masses import Mass
from bn.sets.subset import Configuration
from compile.digits import fraction_text
from compile.files import write_file
from plp.commands.bn import options as shared
from plp.commands.bn.evidence import Evidence, evidence_options, read_observations
from plp.runtime.output import emit


@click.command()
@click.argument("file", type=shared.FILE)
@click.option(
    "--target", "targets", multiple=True, metavar="VAR", help="A variable to report; by default, all."
)
@evidence_options(*RULES, "all")
@shared.format_option
@shared.exact_option
@click.option("--pignistic", is_flag=True, help="Add pignistic probabilities.")
@click.option("--plot", type=shared.FILE, help="Draw the intervals in a .svg, .png or .pdf file.")
@shared.bif_options
@shared.limit_option
@shared.force_option
def query(
    file: Path,
    targets: tuple[str, ...],
    evidence: Evidence,
    style: str,
    exact: bool,
    pignistic: bool,
    plot: Path | None,
    discount: str | None,
    expansion: Expansion | None,
    limit: int,
    force: bool,
) -> None:
    """Give masses and [Bel, Pl] intervals.

    FILE is a network or a joint assignment in JSON, or a Bayesian network in BIF.
    --rule all shows the rules side by side.
    """
    rule = evidence.rule
    if evidence.chosen_rule == "all" and (pignistic or plot or evidence.is_uncertain):
        raise click.UsageError("--rule all shows intervals alone, and takes no uncertain evidence")
    if pignistic and rule == "fagin-halpern":
        raise click.UsageError("--pignistic needs masses, and the fagin-halpern rule gives only bounds")
    kind = shared.picture_format(plot, ("svg", "png", "pdf"), force) if plot else ""
    shared.check_output(plot, force, file)
    network = shared.as_network(shared.read_model(file, limit, discount, expansion))
    if evidence.chosen_rule == "all":
        given = read_observations(evidence.given, network.variables)
        _compare(
            network.compare_rules(given, targets=targets or None, exact=exact, limit=limit), style, exact
        )
        return
    posterior = evidence.posterior(network, targets or None, exact, limit)
    if plot:
        from bn.views.plot import render_plot

        write_file(plot, render_plot(posterior.plot(), kind), force=force)
    if style == "text":
        emit(posterior.text(pignistic=pignistic) + "\n")
        return
    reports = [_report(name, rule, answer, pignistic, exact) for name, answer in posterior.items()]
    click.echo(json.dumps(reports[0] if len(targets) == 1 else {"marginals": reports}))


def _compare(comparison: bn.RuleComparison, style: str, exact: bool) -> None:
    for rule, reason in comparison.refusals.items():
        shared.warn(f"{rule}: {reason}")
    if style == "text":
        emit(f"{comparison}\n")
        return
    answers = ((name, rule, answer) for rule in comparison for name, answer in comparison[rule].items())
    reports = [_report(name, rule, answer, False, exact) for name, rule, answer in answers]
    click.echo(json.dumps({"marginals": reports, "refusals": comparison.refusals}))


def _report(
    name: str, rule: Rule, answer: bn.BasicAssignment | bn.Bounds, pignistic: bool, exact: bool
) -> dict[str, Any]:
    intervals = answer.intervals()
    report: dict[str, Any] = {"target": name, "rule": rule}
    numbers: dict[str, Mapping[Configuration, Mass]] = {
        "belief": {value: lower for value, (lower, _) in intervals.items()},
        "plausibility": {value: upper for value, (_, upper) in intervals.items()},
    }
    if isinstance(answer, bn.BasicAssignment):
        try:
            report["masses"] = _masses(answer, exact)
        except bn.LimitError as error:
            shared.warn(f"only single values are shown: {error}")
        if pignistic:
            numbers["pignistic"] = answer.pignistic()
    report |= {key: {value: float(number) for value, number in each.items()} for key, each in numbers.items()}
    if exact:
        report["exact"] = {key: _fractions(each) for key, each in numbers.items()}
    return report


def _masses(answer: bn.BasicAssignment, exact: bool) -> list[dict[str, Any]]:
    (values,) = answer.variables.values()
    return [
        {"set": [value for value in values if value in focal], "mass": float(mass)}
        | ({"exact": _fractions({"mass": mass})} if exact else {})
        for focal, mass in answer.masses.items()
    ]


def _fractions(numbers: Mapping[Configuration, Mass]) -> dict[Configuration, str]:
    return {key: fraction_text(Fraction(number)) for key, number in numbers.items()}
