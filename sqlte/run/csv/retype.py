"""Types for the text columns that pass through to a typed output, where a type loses nothing, such as a leading zero,
a digit or a word."""

from collections.abc import Mapping

from sqlte.run import duck
from sqlte.run.csv import times
from sqlte.run.csv.cells import matches

_FIRST_ROWS = 200  # they rule out most types cheaply
_COLUMNS = 500  # in one query, whose planning grows faster than their number


def _candidates(cell: str, points: bool) -> list[tuple[str, str]]:
    """In order of preference: the aggregate that says whether a type fits, and the cell's SQL in that type."""
    whole, double = f"TRY_CAST({cell} AS BIGINT)", f"TRY_CAST({cell} AS DOUBLE)"
    found = [(f"BOOL_AND(CAST({whole} AS VARCHAR) IS NOT DISTINCT FROM {cell})", whole)]
    if points:
        found.append((f"BOOL_AND(COALESCE(CAST({double} AS VARCHAR) IN ({cell}, {cell} || '.0'), FALSE))", double))
        price, places = matches(cell, r"-?(0|[1-9]\d{0,8})\.\d{1,6}"), f"LENGTH({cell}) - STRPOS({cell}, '.')"
        found.append((f"BOOL_AND({price}) AND MIN({places}) = MAX({places})", double))
    nanoseconds = rf"REGEXP_MATCHES({cell}, '\.\d{{7}}')"
    return found + [(f"BOOL_AND({fits} AND NOT {nanoseconds})", sql) for fits, sql, _ in times.iso_readings(cell)]


def lossless(connection: duck.Connection, scan: str, columns: Mapping[str, str], points: bool) -> dict[str, str]:
    """The typed SQL of those columns that a type fits. `columns` holds each one's SQL over the scan `t`, and `points`
    says whether a point is surely a decimal mark."""
    typed: dict[str, str] = {}
    for position, (fits, _) in enumerate(_candidates("cell", points)):
        open_ = {name: sql for name, sql in columns.items() if name not in typed}
        early = _judged(connection, f"(FROM {scan} LIMIT {_FIRST_ROWS})", open_, fits)
        verdicts = _judged(connection, scan, {name: open_[name] for name in open_ if early.get(name, True)}, fits)
        typed |= {name: _candidates(columns[name], points)[position][1] for name in verdicts if verdicts[name]}
    return typed


def _judged(connection: duck.Connection, scan: str, columns: Mapping[str, str], fits: str) -> dict[str, bool]:
    """The verdict on each column that has a cell."""
    verdicts, all_names = {}, list(columns)
    for start in range(0, len(all_names), _COLUMNS):
        names = all_names[start : start + _COLUMNS]
        listed = ", ".join(columns[name] for name in names)
        cells = f"SELECT UNNEST(RANGE({len(names)})) AS place, UNNEST([{listed}]) AS cell FROM {scan} AS t"
        query = f"SELECT place, {fits} FROM ({cells}) WHERE cell IS NOT NULL GROUP BY place"
        verdicts.update({names[place]: verdict for place, verdict in connection.execute(query).fetchall()})
    return verdicts
