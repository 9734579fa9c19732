"""An expression put in other words of DuckDB's before the rules see it, where what a part needs depends on its place.

Subqueries stay as they are, since their comparisons may be joins.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from sqlglot import exp

from sqlte.sql.translation.kinds import kind_of
from sqlte.sql.translation.numbers import may_be_undefined
from sqlte.sql.translation.writer import Writer, built, verbatim, whole_number

_OPERATORS = {"eq": "=", "neq": "<>", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_MATCHING = (exp.EQ, exp.NEQ, exp.In, exp.Like, exp.Contains, exp.StartsWith, exp.EndsWith)
# What these make of an infinity or NaN is one too.
_KEEPING = (exp.Paren, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Ln, exp.Sqrt, exp.Div)


def applied(writer: Writer, tree: exp.Paren, is_target: bool) -> None:
    """Change the tree in place."""
    rewrites: list[Callable[[Writer, Any], Any]] = []
    if writer.forms and writer.dialect.condition_values:
        rewrites.append(_in_order)
    if "minus_infinity" in writer.forms:
        rewrites.append(_log_of_zero)
    if "unordered_nan" in writer.forms:
        rewrites += [_nan_compared, _nan_extreme]
    if writer.dialect.text_times:
        rewrites.append(_times_compared)
    if is_target:
        for node in _unbounding(tree):
            node.meta["may_be_null"] = True  # a target that is not finite is no label either
    for node in filter(_meets_ascii, tree.find_all(exp.Lower, exp.Upper)):
        node.meta["meets_ascii"] = True
    for node in reversed(list(tree.walk(prune=lambda node: isinstance(node, exp.Query)))):
        if changed := next(filter(None, (rewrite(writer, node) for rewrite in rewrites)), None):
            changed.meta["kind"] = kind_of(node)
            node.replace(exp.Paren(this=changed))


def _unbounding(node: Any) -> Iterator[Any]:
    """The node, and those of its parts with which it would be infinite or NaN."""
    yield node
    parts = []
    if isinstance(node, exp.Add | exp.Sub | exp.Mul):
        parts = [node.this, node.expression]
    elif isinstance(node, exp.Log):
        parts = [node.expression or node.this]
    elif isinstance(node, exp.Case):
        parts = [*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")]
    elif isinstance(node, exp.If):
        parts = [node.args["true"], node.args.get("false")]
    elif isinstance(node, _KEEPING) or (isinstance(node, exp.Cast) and node.to.is_type("double")):
        parts = [node.this]
    for part in filter(None, parts):
        yield from _unbounding(part)


def _meets_ascii(node: Any) -> bool:
    """Whether text is only matched against ASCII literals."""
    while isinstance(node.parent, exp.Paren | exp.Trim):
        node = node.parent
    if not isinstance(node.parent, _MATCHING):
        return False
    return all(part is node or (part.is_string and part.name.isascii()) for part in node.parent.iter_expressions())


def _in_order(writer: Writer, node: Any) -> Any:
    """In `b <> 0 AND a / b > 1`, a division that the other side rules out must not fail."""
    if not isinstance(node, exp.And | exp.Or):
        return None
    first, second = sorted((node.this, node.expression), key=_may_fail)
    if not _may_fail(second):
        return None
    if isinstance(node, exp.And):
        return built("CASE WHEN NOT $a THEN FALSE ELSE $a AND $b END", a=first, b=second)
    return built("CASE WHEN $a THEN TRUE ELSE $a OR $b END", a=first, b=second)


def _may_fail(node: Any) -> bool:
    return any(map(may_be_undefined, node.walk()))


def _log_of_zero(writer: Writer, node: Any) -> Any:
    """Not within arithmetic, where two infinities could make a NaN that the engine lacks."""
    if not isinstance(node, exp.Ln | exp.Log) or node.find_ancestor(exp.Add, exp.Sub, exp.Mul):
        return None
    *base, value = filter(None, (node.this, node.args.get("expression")))
    if not may_be_undefined(node) or any(whole_number(each) not in (2, 10) for each in base):
        return None
    lowest = verbatim(writer.form("minus_infinity"), "float")
    return built("CASE WHEN $x = 0 THEN $lowest ELSE $log END", x=value, lowest=lowest, log=node)


def _may_be_nan(node: Any) -> bool:
    is_computed = node.find(exp.Column, exp.Func, exp.Div) is not None
    return is_computed and kind_of(node) in ("float", "") and not node.find(exp.Query)


def _nan_compared(writer: Writer, node: Any) -> Any:
    """To DuckDB, NaN equals itself and is above every number. Here it is the one value that differs from itself."""
    operands = list(node.iter_expressions())
    if isinstance(node, exp.Between) and _may_be_nan(node.args["high"]):
        value, low, high = node.this, node.args["low"], node.args["high"]
        ends = [built("$x >= $low", x=value, low=low), built("$x <= $high", x=value, high=high)]
        above, below = (_nan_compared(writer, end) or end for end in ends)
        return built("$above AND $below", above=above, below=below)
    if isinstance(node, exp.Nullif) and all(map(_may_be_nan, operands)):
        return built("CASE WHEN $a <> $a AND $b <> $b THEN NULL ELSE nullif($a, $b) END", **_sides(node))
    if node.key not in _OPERATORS or set(map(kind_of, operands)) - {"float", "integer", ""}:
        return None
    if node.find(exp.Query):
        return None
    doubtful = {side for side, operand in _sides(node).items() if _may_be_nan(operand)}
    larger = {"gt": "a", "gte": "a", "lt": "b", "lte": "b"}.get(node.key)
    if len(doubtful) < 2 and larger not in doubtful:
        return None
    operator = _OPERATORS[node.key]
    if any(operand.is_number for operand in operands):
        return built(f"$a {operator} $b OR ${larger} <> ${larger}", **_sides(node))
    template = f"CASE WHEN $a <> $a OR $b <> $b THEN ($a <> $a) {operator} ($b <> $b) ELSE $a {operator} $b END"
    return built(template, **_sides(node))


def _sides(node: Any) -> dict[str, Any]:
    return {"a": node.this, "b": node.expression}


def _nan_extreme(writer: Writer, node: Any) -> Any:
    """So NaN is the greatest of any values, and the least only where there is no other."""
    if not isinstance(node, exp.Least | exp.Greatest):
        return None
    values = [node.this, *node.expressions]
    doubtful = [value for value in values if _may_be_nan(value)]
    if not doubtful or set(map(kind_of, values)) - {"float", "integer", ""}:
        return None
    if isinstance(node, exp.Greatest):
        changed = node
        for value in doubtful:
            changed = built("CASE WHEN $x <> $x THEN $x ELSE $others END", x=value, others=changed)
        return changed
    numbers = [built("CASE WHEN $x = $x THEN $x END", x=x) if _may_be_nan(x) else x.copy() for x in values]
    return exp.Coalesce(
        this=exp.Least(this=numbers[0], expressions=numbers[1:]), expressions=[x.copy() for x in values]
    )


def _times_compared(writer: Writer, node: Any) -> Any:
    """Where times are kept as text, one instant has several spellings, which do not sort as the instants do."""
    if node.key not in (*_OPERATORS, "between", "in", "nullsafeeq", "nullsafeneq"):
        return None
    operands = list(node.iter_expressions())
    stored = [part for part in operands if not part.is_string]
    if not stored or not all(map(_may_be_time, operands)) or node.find(exp.Query):
        return None
    as_times = node.copy()
    for part in list(as_times.iter_expressions()):
        part.replace(built("epoch($time)", time=part))
    are_times = verbatim(" AND ".join(writer.form("is_time", part) for part in stored), "boolean")
    return built(
        "CASE WHEN $are_times THEN $as_times ELSE $text END", are_times=are_times, as_times=as_times, text=node
    )


def _may_be_time(node: Any) -> bool:
    if node.is_string:
        return bool(_ISO_TIME.fullmatch(node.name))
    is_passed_on = isinstance(node.unnest(), exp.Column | exp.Coalesce | exp.Case | exp.If | exp.Least | exp.Greatest)
    return is_passed_on and kind_of(node) in ("text", "")
