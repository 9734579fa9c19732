"""The encoder that `suggest` returns, and its forms for people: a spec with comments, a table and a page."""

import io
import os

from jinja2 import Environment, PackageLoader, StrictUndefined
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from sqlte import atomic
from sqlte.encoder import Encoder
from sqlte.suggesting.ranking import Ranking
from sqlte.suggesting.scorecard import SHOWN_BINS

_GAIN = "Gain is the share of a constant's squared error that a feature removes on held-out rows, given those above it."
_COMMENT_COLUMN = 60


class Suggestion(Encoder):
    """An `Encoder` that knows why its features were chosen: `ranking` holds each one's gain, and what was left out."""

    def __init__(self, ranking: Ranking) -> None:
        super().__init__(features=[each.entry for each in ranking.chosen], **ranking.settings)
        self.ranking = ranking

    def to_yaml(self) -> str:
        """The spec, with each feature's gain beside it."""
        features = CommentedSeq()
        for position, each in enumerate(self.ranking.chosen):
            features.append(_on_one_line(each.entry))
            information = "" if each.information_value is None else f", information value {each.information_value:.3f}"
            features.yaml_add_eol_comment(f"gain {_percent(each.gain)}{information}", position, _COMMENT_COLUMN)
        yaml, stream = YAML(), io.StringIO()
        yaml.indent(mapping=2, sequence=4, offset=2)
        yaml.width = 1 << 20
        yaml.brace_single_entry_mapping_in_flow_sequence = True
        stream.writelines(f"# {line}\n" for line in (*self.ranking.notes, _GAIN))
        yaml.dump({**self.ranking.settings, "features": features}, stream)
        return stream.getvalue()

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """One HTML page, which needs no other file."""
        atomic.write_text(path, html(self.ranking))

    def __str__(self) -> str:
        return table(self.ranking)


def _on_one_line(entry: object) -> object:
    if not isinstance(entry, list | dict):
        return entry
    flowing = CommentedSeq(entry) if isinstance(entry, list) else CommentedMap(entry)
    flowing.fa.set_flow_style()
    return flowing


def _percent(gain: float) -> str:
    return "<0.01%" if 0 < gain < 0.00005 else f"{gain:.2%}"


def table(ranking: Ranking) -> str:
    """The chosen features, for a terminal."""
    lines = [f"{'gain':>7} {'total':>7}{'      IV' * ranking.scorecard}  feature"] if ranking.chosen else []
    for each in ranking.chosen:
        information = "" if each.information_value is None else f" {each.information_value:7.3f}"
        lines.append(f"{_percent(each.gain):>7} {each.total:7.2%}{information}  {each.title}")
    return "\n".join([*lines, *ranking.notes])


def html(ranking: Ranking) -> str:
    environment = Environment(loader=PackageLoader("sqlte", ""), autoescape=True, undefined=StrictUndefined)
    return environment.get_template("suggesting/report.html").render(
        ranking=ranking, gain=_GAIN, percent=_percent, shown_bins=SHOWN_BINS
    )
