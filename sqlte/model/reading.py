"""An expression must mean the same on every input, though `c // 10` and `c > d` depend on their columns' types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
from sqlglot import exp

from sqlte.errors import Error, shown
from sqlte.model import conversions, meaning
from sqlte.model.sums import Sums
from sqlte.run.binding import Binding
from sqlte.run.csv import usage
from sqlte.run.sources.base import Source
from sqlte.run.sources.local import LocalSource
from sqlte.spec import Column, Spec
from sqlte.sql import expressions

Kinds = Mapping[str, Sequence[str]]  # for each expression, the kind of each column that it mentions, in order


@dataclass(frozen=True)
class _Mention:
    """One place where an expression names a column."""

    name: str
    sql: str
    kind: str
    use: str  # as `usage.of` tells it, or presence, as in IS NULL


def kinds(binding: Binding) -> Kinds | None:
    """How the input's categories were read."""
    source = binding.source
    found = {
        str(column.expr): [_recorded(source, mention) for mention in _mentions(source, column)]
        for column in computed(binding.spec)
    }
    return found or None


def as_trained(binding: Binding, trained: Kinds | None) -> None:
    """Make the input's expressions read their columns in the kinds of the training rows."""
    for column in computed(binding.spec):
        if trained and (wanted := trained.get(str(column.expr))):
            _convert(binding, column, wanted)


def check_by_keys(binding: Binding, sums: Sums) -> None:
    """For a model with no record of the kinds: refuse numbers that find their category only as the other kind."""
    source = binding.source
    for column in (each for each in computed(binding.spec) if not each.bins):
        mentions, keys, given = _mentions(source, column), sums.keys(column), binding.categories[column]
        if pa.types.is_floating(keys.array.type) and source.kind(given, column.place) == "float":
            continue
        for kind, other in (("float", "integer"), ("integer", "float")):
            if not (changed := [each for each in mentions if each.kind == kind]):
                continue
            converted = [_converted(source, column, each, other) if each in changed else each for each in mentions]
            try:
                sql = _expression(source, column, converted)
            except Error:  # the expression takes only the given kind
                continue
            pairs = source.arrow(f"SELECT DISTINCT {given}, {sql} FROM {source.relation} AS t WHERE {given} <> {sql}")
            known = set(meaning.plain_values(keys.array))
            if any(a not in known and b in known for a, b in zip(*map(meaning.plain_values, pairs), strict=True)):
                raise _refusal(source, column, changed[0], other)


def computed(spec: Spec) -> list[Column]:
    return [column for column in spec.categories if not expressions.sole_name(column)]


def _mentions(source: Source, column: Column) -> list[_Mention]:
    found, place = [], column.place
    for node in expressions.columns_in(column):
        sql = source.in_expression(node, place)
        use = "presence" if isinstance(node.parent, exp.Is) else usage.of(node, True)
        found.append(_Mention(source.find(node.name, place), sql, source.kind(sql, place), use))
    return found


def _recorded(source: Source, mention: _Mention) -> str:
    """Where times are kept as text, other inputs may rightly hold them as either."""
    may_be_time = source.dialect.text_times and mention.kind == "text"
    return "other" if may_be_time and source.some("1", f"{mention.sql} LIKE '____-__-__%'") else mention.kind


def _convert(binding: Binding, column: Column, wanted: Sequence[str]) -> None:
    """Where not every value converts in just one way, the expression must not depend on the type for those that do."""
    source, mentions = binding.source, _mentions(binding.source, column)
    given = [_as_given(source, column, *pair) for pair in zip(mentions, wanted, strict=True)]
    if given != mentions:
        binding.categories[column] = _expression(source, column, given)
    converted = [_converted(source, column, *pair) for pair in zip(given, wanted, strict=True)]
    changes = [(old, new) for old, new in zip(given, converted, strict=True) if old != new]
    if not changes:
        return
    is_lost = " OR ".join(f"({old.sql} IS NOT NULL AND {new.sql} IS NULL)" for old, new in changes)
    is_ambiguous = any(new.kind == "text" for _, new in changes)  # 7 may have been 7, 007 or 7.0
    sql = _expression(source, column, converted)
    if not is_ambiguous and not source.some("1", is_lost):
        binding.categories[column] = sql
        return
    # A warehouse converts only text that is printed as numbers are, so the rest may still be numbers, such as 007.
    is_unread = not isinstance(source, LocalSource) and any(old.kind == "text" for old, _ in changes)
    if is_unread or _differ(source, sql, binding.categories[column], f"NOT ({is_lost})"):
        old, new = changes[0]
        raise _refusal(source, column, old, new.kind)


def _as_given(source: Source, column: Column, mention: _Mention, trained: str) -> _Mention:
    """A CSV file's cells are numbers or times only because all of them look so. Their text is still at hand."""
    if trained != "text" or mention.kind == "text":
        return mention
    stored = source.stored(mention.name)
    return replace(mention, sql=stored, kind=source.kind(stored, column.place))


def _converted(source: Source, column: Column, mention: _Mention, trained: str) -> _Mention:
    is_flag = mention.kind == "boolean" and mention.use != "text"  # it differs from 1 and "true" only as text
    if is_flag or mention.use == "presence" or conversions.is_needless(source, mention.kind, trained):
        return mention
    if sql := conversions.converted(source, mention.sql, mention.kind, trained):
        return replace(mention, sql=sql, kind=trained)
    if source.some("1", f"{mention.sql} IS NOT NULL"):  # an empty column may be of any type
        raise _refusal(source, column, mention, trained)
    return mention


def _expression(source: Source, column: Column, mentions: Sequence[_Mention]) -> str:
    remaining, known = iter(mentions), {mention.sql: mention.kind for mention in mentions}
    sql = expressions.expression(source.dialect.name, column, lambda node: next(remaining).sql, known.__getitem__)
    source.kind(sql, column.place)
    return sql


def _differ(source: Source, first: str, second: str, condition: str) -> bool:
    """Whether two expressions give other categories for some row that meets the condition."""
    dialect = source.dialect
    values = f"SELECT {first} AS a, {second} AS b FROM {source.relation} AS t WHERE {condition}"
    texts = f"SELECT {dialect.spelling.format('v.a')} AS a, {dialect.spelling.format('v.b')} AS b FROM ({values}) AS v"
    unequal = "s.a <> s.b OR (s.a IS NULL AND s.b IS NOT NULL) OR (s.a IS NOT NULL AND s.b IS NULL)"
    return bool(source.rows(dialect.first_rows.format(f"1 AS found FROM ({texts}) AS s WHERE {unequal}", 1)))


def _refusal(source: Source, column: Column, mention: _Mention, trained: str) -> Error:
    problem = f"{shown(column.expr)} depends on its columns' types, and {shown(mention.name)} is {mention.kind}"
    fix = "give it that type, or fit with a CAST in the expression"
    return Error(f"{problem} in {source.title}, but was {trained} in training; {fix}", column.place)
