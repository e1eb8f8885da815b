"""A proved period."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Period:
    """G(n + period) = G(n) + saltus for every n >= preperiod: proved, and minimal."""

    preperiod: int
    period: int
    saltus: int = 0

    def __str__(self) -> str:
        saltus = f", saltus {self.saltus}" if self.saltus else ""
        return f"preperiod {self.preperiod}, period {self.period}{saltus}"

    def fold(self, heap: Any) -> tuple[Any, Any]:
        """For heaps past the preperiod: the heap in the first period, and what its value gains."""
        past = heap - self.preperiod
        return self.preperiod + past % self.period, past // self.period * self.saltus
