"""The manual's table of predicates. `python -m plp.language.manual` prints it."""

from plp.language.builtins import BUILTINS
from plp.language.libraries import IN_CLAUSES, SYSTEM, exports


def table() -> str:
    """The built-ins and what the libraries export, by topic, in Markdown."""
    topics: dict[str, dict[str, list[int]]] = {}
    entries = [(entry.topic, *predicate) for predicate, entry in BUILTINS.items()]
    entries += [(f"library({name})", *predicate) for name in IN_CLAUSES for predicate in exports(name)]
    for topic, name, arity in sorted(entries, key=lambda entry: (entry[0].startswith("library"), entry)):
        if not name.startswith(SYSTEM):
            topics.setdefault(topic, {}).setdefault(name, []).append(arity)
    rows = [
        f"| {topic} | {' '.join(f'`{name}/{_arities(arities)}`' for name, arities in names.items())} |"
        for topic, names in topics.items()
    ]
    return "\n".join(["| topic | predicates |", "|---|---|", *rows])


def _arities(arities: list[int]) -> str:
    is_range = len(arities) > 2 and arities[-1] - arities[0] == len(arities) - 1
    return f"{arities[0]}..{arities[-1]}" if is_range else ",".join(map(str, arities))


if __name__ == "__main__":
    print(table())
