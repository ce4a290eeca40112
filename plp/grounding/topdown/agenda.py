"""The order of the resolver's work. Tables that depend on each other are completed together."""

from collections.abc import Callable

from plp.grounding.topdown.tables import Job, Table


class Agenda:
    """`job_of` gives the work of a new table, and `complete` is given each group once it has none left."""

    def __init__(self, job_of: Callable[[Table], Job], complete: Callable[[list[Table]], None]) -> None:
        self.jobs: list[Job] = []  # a stack, which stands in for Python's own
        self._job_of, self._complete = job_of, complete
        self._open: list[Table] = []
        # Runs of open tables that depend on each other: where each starts in `_open` and in `jobs`.
        self._groups: list[tuple[int, int]] = []

    def run(self, table: Table) -> None:
        """Complete a new table, and all that it needs."""
        jobs, groups = self.jobs, self._groups
        self._start(table)
        while groups:
            if len(jobs) == groups[-1][1]:
                first = groups.pop()[0]
                self._complete(self._open[first:])
                del self._open[first:]
            elif (needed := next(job := jobs.pop(), None)) is not None:
                jobs.append(job)
                if isinstance(needed, Table):
                    self._start(needed)
                else:
                    jobs.append(needed)

    def depend_on(self, table: Table) -> None:
        """The running table needs an open one, which needs it in turn. Those between them join the group."""
        table.cyclic = table.repeats = True
        while self._groups[-1][0] > table.depth:
            self._groups.pop()

    def _start(self, table: Table) -> None:
        table.depth = len(self._open)
        self._groups.append((table.depth, len(self.jobs)))
        self._open.append(table)
        self.jobs.append(self._job_of(table))
