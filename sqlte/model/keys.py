"""Matching new rows' categories with a model's keys when the two arrive in different types."""

from dataclasses import dataclass

from sqlte.errors import Error, shown
from sqlte.run.csv import cells
from sqlte.run.sources.base import NUMBERS
from sqlte.run.sources.local import LocalSource, kind_of
from sqlte.spec import Column

_FROM_TEXT = {
    "integer": r"TRY_CAST(REGEXP_EXTRACT({0}, '^ *([-+]?\d+)(\.0*)? *$', 1) AS BIGINT)",
    "float": "TRY_CAST({0} AS DOUBLE)",
    "boolean": "CASE LOWER({0}) WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END",
    "date": "CASE WHEN LENGTH({0}) <= 10 THEN TRY_CAST({0} AS DATE) END",
    "timestamp": "TRY_CAST({0} AS TIMESTAMP)",
    "zoned timestamp": "TRY_CAST({0} AS TIMESTAMPTZ)",
}


@dataclass
class Side:
    """A column of keys: the model's, or the new rows'."""

    source: LocalSource
    relation: str
    sql: str
    type: str

    @property
    def kind(self) -> str:
        return kind_of(self.type)

    def example(self, condition: str = "TRUE") -> str | None:
        where = f"WHERE {self.sql} IS NOT NULL AND ({condition.replace('{0}', self.sql)})"
        found = self.source.rows(f"SELECT CAST({self.sql} AS VARCHAR) FROM {self.relation} AS t {where} LIMIT 1")
        return found[0][0] if found else None


def own_type(data: Side) -> Side:
    """Whole floats are integers with gaps. Other floats become the double with the same digits."""
    if data.kind == "text" and data.type != "VARCHAR":
        return Side(data.source, data.relation, f"CAST({data.sql} AS VARCHAR)", "VARCHAR")
    if data.kind != "float":
        return data
    if data.example("{0} <> FLOOR({0}) OR ABS({0}) > 9e18") is None:
        return Side(data.source, data.relation, f"CAST({data.sql} AS BIGINT)", "BIGINT")
    sql = data.sql if data.type == "DOUBLE" else f"CAST(CAST({data.sql} AS VARCHAR) AS DOUBLE)"
    return Side(data.source, data.relation, sql, "DOUBLE")


def _respelled(model: Side, data: Side) -> str:
    """Text in the model's spelling, where all of one side's integers are like 412.0 and the other's like 412."""
    whole, pointed = cells.matches("{0}", r"-?\d+"), cells.matches("{0}", r"-?\d+\.0")
    for theirs, ours, sql in ((whole, pointed, "LEFT({0}, -2)"), (pointed, whole, "{0} || '.0'")):
        if model.example(f"NOT {theirs}") is None and data.example(f"NOT {ours}") is None and model.example():
            return sql.format(data.sql)
    return data.sql


def matched(model: Side, data: Side, column: Column, keep_keys: bool) -> tuple[str, str]:
    """The SQL of both sides in one type, or an error where no type lets each value find its category.
    With `keep_keys`, the model's text keys must stay as they are written."""
    kinds = {model.kind, data.kind}
    if kinds == {"text"}:
        return model.sql, _respelled(model, data)
    if len(kinds) == 1 or kinds == set(NUMBERS) or kinds == {"date", "timestamp"}:
        return model.sql, data.sql
    if (new := data.example()) is None:
        return model.sql, f"CAST(NULL AS {model.type})"
    if (old := model.example()) is None:
        return f"CAST(NULL AS {data.type})", data.sql
    if data.kind == "text" and model.kind in _FROM_TEXT:
        read = _FROM_TEXT[model.kind].replace("BIGINT", "UBIGINT" if model.type == "UBIGINT" else "BIGINT")
        if (new := data.example(f"{{0}} NOT IN {cells.MISSING} AND {read} IS NULL")) is None:
            return model.sql, read.format(data.sql)
    if model.kind == "text" and data.kind in _FROM_TEXT:
        read = _FROM_TEXT[data.kind]
        if model.example(f"{read} IS NOT NULL") is not None:
            if (old := model.example(f"CAST({read} AS VARCHAR) <> {{0}}")) is None:
                return model.sql, f"CAST({data.sql} AS VARCHAR)"
            typed = read.format(model.sql)
            counts = f"SELECT COUNT(DISTINCT {model.sql}) = COUNT(DISTINCT {typed}) FROM {model.relation} AS t"
            if not keep_keys and model.source.rows(counts)[0][0]:
                return typed, data.sql
    raise Error(
        f"{shown(column.name)} is {model.kind} in the model, such as {shown(old)}, but {data.kind} in "
        f"{data.source.title}, such as {shown(new)}, and the two cannot be matched; give it the model's type",
        column.place,
    )
