"""Many rows of probabilities and evidence, answered at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias
from zlib import crc32

from compile.errors import InputError
from plp.tasks.answers import canonical

if TYPE_CHECKING:
    from backends.model import Evidence, Floats, Model
    from plp.api.parameters import Parameters

    # For some rows: their weights, their evidence, and which of them contradict the program outright.
    Inputs: TypeAlias = Callable[[slice], tuple[Floats, Evidence, Any]]

CHUNK_VALUES = 1 << 20


class Batch:
    """The result of `CompiledProgram.evaluate`.

    `probabilities` has a row for each case and a column for each query. `log_evidence` has the logarithm of
    the probability of each row's evidence. A row with impossible evidence has -inf there, and NaN answers.
    """

    def __init__(
        self, model: Model, parameters: Parameters, inputs: Inputs, count: int, queries: Sequence[str]
    ) -> None:
        import numpy as np

        self._model, self._parameters, self._inputs, self._queries = model, parameters, inputs, queries
        self._checksums = []
        self.probabilities: Floats = np.empty((count, len(queries)))
        self.log_evidence: Floats = np.empty(count)
        for rows in self._chunks():
            weights, evidence, impossible = inputs(rows)
            self._checksums.append(_checksum(weights, evidence))
            found = model.evaluate(weights, evidence)
            self.probabilities[rows] = np.where(impossible[:, None], np.nan, found.probabilities)
            self.log_evidence[rows] = np.where(impossible, -np.inf, found.log_evidence)

    def __repr__(self) -> str:
        return "<Batch of {:,} rows and {:,} queries>".format(*self.probabilities.shape)

    def gradient(self, weights: Any, log_evidence: Any = 0.0) -> Floats:
        """By row, the gradient of `sum(weights * probabilities)` in the parameters.

        `weights` broadcasts to the shape of `probabilities`, or has columns for some queries by name.
        `log_evidence` gives each row's own `log_evidence` a weight in that sum too. The result has a column
        for each parameter, and NaN in a row with impossible evidence. What a head of a disjunction gains is
        taken from "no head".
        """
        import numpy as np

        from backends.model import Evaluation

        pulls = (
            _spread(self._by_position(weights), self.probabilities),
            _spread(log_evidence, self.log_evidence),
        )
        result = np.empty((len(self.log_evidence), len(self._parameters.all)))
        for rows, checksum in zip(self._chunks(), self._checksums, strict=True):
            chances, evidence, _ = self._inputs(rows)
            if _checksum(chances, evidence) != checksum:
                raise InputError("the arrays that this batch was evaluated on have changed since")
            adjoint = Evaluation(*(np.asarray(pull[rows], float) for pull in pulls))
            result[rows] = self._parameters.slopes(self._model.gradient(chances, evidence, adjoint))
        result[np.isneginf(self.log_evidence)] = np.nan
        return result

    def _by_position(self, weights: Any) -> Any:
        """Weights that name their queries, as an array with 0 for the other queries."""
        import numpy as np

        from plp.api.columns import by_name, read_columns

        if by_name(weights) is None:
            return weights
        places = {query: place for place, query in enumerate(self._queries)}

        def place(key: object) -> int:
            if (name := key if key in places else canonical(str(key))) not in places:
                raise InputError(f"there is a weight for {key}, which is not one of the queries")
            return places[str(name)]

        named = read_columns(weights, "weights", self._queries, place)
        spread = np.zeros((len(named.values), len(places)))
        spread[:, named.places] = named.values
        return spread

    def _chunks(self) -> Iterator[slice]:
        rows, queries = self.probabilities.shape
        step = max(CHUNK_VALUES // (1 + queries + self._parameters.column_count), 1)
        return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def _checksum(weights: Floats, evidence: Evidence) -> int:
    """A batch keeps no copy of its inputs, so it must notice if they change."""
    return crc32(evidence.tobytes(), crc32(weights.tobytes()))


def _spread(weights: Any, like: Floats) -> Any:
    import numpy as np

    from plp.api.columns import numbers

    values = numbers(weights, "weights")
    try:
        return np.broadcast_to(values, like.shape)
    except ValueError:
        raise InputError(f"the weights must have the shape {like.shape}, not {values.shape}") from None
