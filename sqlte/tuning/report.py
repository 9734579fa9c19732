"""The report: one HTML page with inline SVG, and no script."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sqlte.tuning.curves import Curve
from sqlte.tuning.study import Profile, Study

LEFT, RIGHT, TOP, BOTTOM = 62, 344, 14, 186


@dataclass(frozen=True)
class Axis:
    """Maps values onto pixels, with a margin at both ends."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def over(cls, values: Sequence[float], start: float, end: float) -> "Axis":
        margin = (max(values) - min(values)) * 0.06 or max(abs(values[0]) * 0.01, 1e-3)
        return cls(min(values) - margin, max(values) + margin, start, end)

    def __call__(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        rough = (self.high - self.low) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        digits = max(0, -math.floor(math.log10(step)))
        values = [i * step for i in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        return [(self(v), f"{v:.{digits}f}" if abs(v) < 1e7 and digits < 7 else f"{v:.4g}") for v in values]


def loss_chart(curve: Curve, measure: str) -> dict[str, Any] | None:
    """Loss against m. The grid's values are spaced evenly, as it is usually geometric and starts at 0."""
    losses = [getattr(point, measure) for point in curve.grid]
    if None in losses:
        return None
    lines = {name: getattr(point, measure) for name, point in curve.others.items()}
    x, y = Axis.over(range(len(losses)), LEFT, RIGHT), Axis.over([*losses, *lines.values()], BOTTOM, TOP)
    points = [
        {"x": x(i), "y": y(loss), "title": f"{point.name}: {loss:.6g}", "m": f"{point.smoothing:g}"}
        for i, (point, loss) in enumerate(zip(curve.grid, losses, strict=True))
    ]
    return {
        "points": points,
        "lowest": min(zip(reversed(losses), reversed(points), strict=True), key=lambda pair: pair[0])[1],
        "lines": [(name, y(loss), f"{curve.others[name].name}: {loss:.6g}") for name, loss in lines.items()],
        "x_ticks": [(point["x"], point["m"]) for point in points[:: math.ceil(len(points) / 9)]],
        "y_ticks": y.ticks(),
    }


def means_chart(profile: Profile) -> dict[str, Any] | None:
    if not (sample := profile.sample):
        return None
    sizes = [math.log10(category.size) for category in sample]
    x = Axis.over([math.floor(min(sizes)), *sizes], LEFT, RIGHT)
    y = Axis.over([mean for category in sample for mean in (category.raw, category.smoothed)], BOTTOM, TOP)
    powers = range(math.ceil(x.low), math.floor(x.high) + 1)
    return {
        "marks": [(x(size), y(each.raw), y(each.smoothed), each) for size, each in zip(sizes, sample, strict=True)],
        "x_ticks": [(x(power), f"{10**power:,g}") for power in powers],
        "y_ticks": y.ticks(),
    }


def html(study: Study) -> str:
    environment = Environment(loader=PackageLoader("sqlte", ""), autoescape=True, undefined=StrictUndefined)
    frame = {"left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM}
    return environment.get_template("tuning/report.html").render(
        study=study,
        sections=list(zip(study.curves, study.profiles, strict=True)),
        loss_chart=loss_chart,
        means_chart=means_chart,
        **frame,
    )
