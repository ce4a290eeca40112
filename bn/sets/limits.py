"""The stated limits. Sizes are predicted and checked before anything of that size is built."""

from dataclasses import dataclass, replace
from decimal import Decimal

from bn.errors import BeliefLimitError

# Focal sets held at once. Each takes a few hundred bytes.
DEFAULT_LIMIT = 1_000_000
# A wide focal set counts once more for each stretch of this many bits.
BITS_A_SET = 2048
# Configurations of the variables of one assignment or clique, each of which may need a bit.
MAX_CONFIGURATIONS = 2**24


def cost(span: int) -> int:
    """How many focal sets a bitset of this span counts as."""
    return 1 + span // BITS_A_SET


def count_text(count: int) -> str:
    return f"{count:,}" if count < 10**12 else f"{Decimal(count):.1e}"


@dataclass(frozen=True)
class Budget:
    """The room for focal sets, and what to advise when it runs out."""

    limit: int = DEFAULT_LIMIT
    used: int = 0
    remedy: str = "use fewer focal sets or variables"

    def less(self, held: int) -> "Budget":
        return replace(self, used=self.used + held)

    def check(self, needed: int) -> None:
        if self.used + needed > self.limit:
            raise BeliefLimitError(
                f"room for {count_text(self.used + needed)} focal sets is needed, and the limit is "
                f"{self.limit:,}; {self.remedy}, or raise --limit (limit= in Python)"
            )
