"""What a check found."""

from dataclasses import dataclass, field

WORST = 5  # rows that a failure shows


@dataclass
class Report:
    """`problems` is empty if no check failed. `skipped` says which could not be made, and why."""

    rows: int
    tolerance: float
    passed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        groups = {"ok": self.passed, "not checked": self.skipped, "FAILED": self.problems}
        return "\n".join(f"{verdict}: {line}" for verdict, lines in groups.items() for line in lines)
