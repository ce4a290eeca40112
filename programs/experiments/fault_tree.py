"""A generator for plp experiment: `python fault_tree.py GATES SEED` prints a random fault tree."""

import random
import sys


def fault_tree(gates: int, rng: random.Random) -> list[str]:
    """Each gate reads the one before it, a part of its own, and any earlier part."""
    lines = ["0.1::part(0).", "fails(0) :- part(0)."]
    for gate in range(1, gates + 1):
        lines.append(f"0.{rng.randint(1, 3)}::part({gate}).")
        both = f"part({gate}), part({rng.randrange(gate)})"
        lines.append(f"fails({gate}) :- fails({gate - 1}) ; {both}.")
    return [*lines, f"query(fails({gates}))."]


if __name__ == "__main__":
    gates, seed = map(int, sys.argv[1:])
    print("\n".join(fault_tree(gates, random.Random(seed))))
