"""An expression must mean the same on every input, though `c // 10` and `c || d` depend on their columns' types."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from sqlte.errors import Error, shown
from sqlte.run.binding import Binding
from sqlte.run.sources.base import NUMBERS
from sqlte.run.sources.local import LocalSource
from sqlte.spec import Column
from sqlte.sql import expressions

Kinds = Mapping[str, Sequence[str]]  # for each expression, the kind of each column that it mentions, in order


def kinds(binding: Binding) -> Kinds | None:
    """How the input's categories were read."""
    source = binding.source
    found = {
        str(column.expr): [source.kind(sql, column.place) for sql in _mentions(binding, column)]
        for column in _computed(binding)
    }
    return found or None


def as_trained(binding: Binding, trained: Kinds | None) -> None:
    """Make a frame's or a file's expressions read their columns in the kinds of the training rows."""
    if not trained or not isinstance(binding.source, LocalSource):
        return
    for column in _computed(binding):
        if wanted := trained.get(str(column.expr)):
            _convert(binding, column, wanted)


def _computed(binding: Binding) -> list[Column]:
    return [column for column in binding.spec.categories if not expressions.sole_name(column)]


def _mentions(binding: Binding, column: Column) -> list[str]:
    found = []

    def noted(node: exp.Column) -> str:
        found.append(binding.source.in_expression(node, column.place))
        return found[-1]

    expressions.expression(binding.source.dialect.name, column, noted)
    return found


def _convert(binding: Binding, column: Column, wanted: Sequence[str]) -> None:
    """Where not every value converts, the expression must not depend on the type for those that do."""
    source, converted, losses, is_ambiguous = binding.source, [], [], False
    for sql, trained in zip(_mentions(binding, column), wanted, strict=True):
        given = source.kind(sql, column.place)
        may_be_whole = (trained, given) == ("text", "float")  # the text may have been 7 or 7.0
        if not may_be_whole and (trained not in NUMBERS or given not in (*NUMBERS, "text") or given == trained):
            converted.append(sql)
            continue
        is_ambiguous |= may_be_whole
        converted.append(f"TRY_CAST({sql} AS {'DOUBLE' if trained == 'float' else 'BIGINT'})")
        losses.append(f"({sql} IS NOT NULL AND ({converted[-1]} = TRY_CAST({sql} AS DOUBLE)) IS NOT TRUE)")
    if not losses:
        return
    remaining, is_lost = iter(converted), " OR ".join(losses)
    sql = expressions.expression(source.dialect.name, column, lambda node: next(remaining))
    source.kind(sql, column.place)
    if not is_ambiguous and not source.some("1", is_lost):
        binding.categories[column] = sql
    elif source.some("1", f"NOT ({is_lost}) AND {sql} IS DISTINCT FROM {binding.categories[column]}"):
        problem = (
            f"{shown(column.expr)} depends on its columns' types, which in {source.title} are not those of training"
        )
        raise Error(f"{problem}; give them those types, or CAST them in the expression", column.place)
