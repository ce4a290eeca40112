"""The CPU time of `plp query` on two-variable programs as the domain grows, lifted and grounded.

python programs/lifted/benchmark.py docs/images/two-variable.svg
"""

import resource
import subprocess
import sys

from matplotlib.figure import Figure

LIMIT = 10  # seconds of CPU time
SMALL = (4, 8, 12, 14, 16, 17, 18, 19, 20)
LARGE = (10, 100, 1000, 10**4, 10**5, 10**6, 10**7)
RUMOUR = ["programs/lifted/rumour.plp"]
HOPS = ["programs/lifted/two_hops.plp", "-q", "answered"]
SERIES = {
    "one count, lifted": (RUMOUR, "lifted", LARGE),
    "two counts, lifted": (HOPS, "lifted", LARGE),
    "one count, grounded": (RUMOUR, "jtree", SMALL),
}


def seconds(arguments: list[str], backend: str, size: int) -> float | None:
    """The time of the whole command, or None if it gave no answer within the limit."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        [sys.executable, "-m", "plp", "query", *arguments, "--backend", backend, "--domain", str(size)],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (LIMIT, LIMIT)),
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return None if done.returncode else sum(after[:2]) - sum(before[:2])


def main(picture: str) -> None:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, (arguments, backend, sizes) in SERIES.items():
        times = {}
        for size in sizes:
            if (spent := seconds(arguments, backend, size)) is None:
                print(f"{name}: no answer at {size:,}")
                break
            times[size] = spent
            print(f"{name}: {spent:.2f} s at {size:,}", flush=True)
        axes.loglog(list(times), list(times.values()), marker="o", label=name)
    axes.set(xlabel="constants", ylabel="CPU seconds, start-up included", ylim=(0.1, LIMIT))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(picture)


if __name__ == "__main__":
    main(sys.argv[1])
