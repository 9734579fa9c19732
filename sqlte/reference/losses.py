"""The losses that `tune` compares."""

import math
from collections.abc import Sequence
from dataclasses import replace

from sqlte.reference.holdouts import held_out
from sqlte.reference.rows import Data, Path, times
from sqlte.reference.visible import Visible
from sqlte.spec import Feature, Spec
from sqlte.spec.table import METHODS


def tune(spec: Spec, data: Data, method: str, smoothing: float | None = None) -> dict[str, tuple[float | None, ...]]:
    """One candidate's mean held-out loss for each output: over all rows, and over the rare ones."""

    def predict(visible: Visible, feature: Feature, path: Path) -> tuple[float | None, float]:
        prediction = mu = visible.prior(feature)
        if method in ("mean", "auto"):
            m = "auto" if smoothing is None else smoothing
            prediction = visible.value(replace(feature, method="mean", smoothing=m), path)  # type: ignore[arg-type]
        elif method == "woe" and mu is not None and 0 < mu < 1:
            woe = (
                feature
                if feature.method == "woe"
                else replace(feature, method="woe", smoothing=METHODS["woe"].smoothing)
            )
            prediction = 1 / (1 + math.exp(-math.log(mu / (1 - mu)) - (visible.value(woe, path) or 0)))
        return prediction, visible.size(path)

    timed = times(spec, data)[0] if spec.time else [0] * len(data[spec.target.name])
    losses = {}
    for name, contributions, readings in held_out(spec, data, predict):
        scored = [
            (size, sums[0] / contributions.scale**2, _loss(prediction, sums[1] / sums[0], contributions.binary))
            for (prediction, size), sums, time in zip(readings, contributions.rows, timed, strict=True)
            if sums and prediction is not None and time is not None
        ]
        losses[name] = _mean_loss(scored), _mean_loss([row for row in scored if row[0] < 5])
    return dict(losses)


def _loss(prediction: float, outcome: float, binary: bool) -> float:
    if not binary:
        return (prediction - outcome) ** 2
    clipped = min(max(prediction, 1e-4), 1 - 1e-4)
    return -math.log(clipped**outcome * (1 - clipped) ** (1 - outcome))


def _mean_loss(scored: Sequence[tuple[float, float, float]]) -> float | None:
    total = math.fsum(weight for _, weight, _ in scored)
    return math.fsum(weight * loss for _, weight, loss in scored) / total if scored else None
