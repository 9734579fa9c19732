"""What can be told of a node's type. The kinds are those of a source's columns, and "" is unknown."""

from typing import Any

from sqlglot import exp

NUMBERS = ("integer", "float")
TIMES = ("date", "timestamp", "zoned timestamp")

_NAMES = {
    "boolean": "startswith endswith contains regexplike regexpfullmatch boolean escape",
    "integer": "length strposition sign datediff year quarter month week weekofyear day dayofmonth dayofyear"
    " dayofweek dayofweekiso isoyear hour minute second",
    "float": "div ln log exp sqrt pow timetounix",
    "text": "lower upper trim left right substring concat concatws dpipe replace pad splitpart md5 timetostr dayname"
    " monthname reverse regexpextract regexpreplace",
    "date": "date currentdate",
    "timestamp": "datetrunc timestamptrunc",
}
_RESULTS = {name: kind for kind, names in _NAMES.items() for name in names.split()}


def name_of(node: Any) -> str:
    """sqlglot's name for a node, or the function's own if sqlglot does not know it."""
    return str(node.name.lower() if isinstance(node, exp.Anonymous) else node.key)


def is_condition(node: Any) -> bool:
    node = node.unnest()
    return isinstance(node, exp.Predicate | exp.Connector | exp.Not) or _RESULTS.get(name_of(node)) == "boolean"


def kind_of(node: Any) -> str:
    if "kind" in node.meta:
        return str(node.meta["kind"])
    if isinstance(node, exp.Paren | exp.Neg | exp.Abs | exp.Round | exp.Nullif):
        return kind_of(node.this)
    if isinstance(node, exp.Literal):
        return "text" if node.is_string else "integer" if node.this.isdigit() else "float"
    if isinstance(node, exp.Cast):
        return kind_of_type(node.to)
    if isinstance(node, exp.Floor | exp.Ceil):
        return "float" if kind_of(node.this) == "float" else ""
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Mod | exp.IntDiv):
        return _of_arithmetic(node)
    if isinstance(node, exp.Coalesce | exp.Least | exp.Greatest):
        return _common([node.this, *node.expressions])
    if isinstance(node, exp.If):
        return _common([node.args["true"], node.args.get("false")])
    if isinstance(node, exp.Case):
        return _common([*(branch.args["true"] for branch in node.args["ifs"]), node.args.get("default")])
    if isinstance(node, exp.Extract):
        return "float" if node.name.lower() == "epoch" else "integer"
    return "boolean" if is_condition(node) else _RESULTS.get(name_of(node), "")


def kind_of_type(to: exp.DataType) -> str:
    types = {
        "text": exp.DataType.TEXT_TYPES,
        "integer": exp.DataType.INTEGER_TYPES,
        "float": exp.DataType.REAL_TYPES,
        "boolean": {exp.DataType.Type.BOOLEAN},
        "date": {exp.DataType.Type.DATE},
        "timestamp": {exp.DataType.Type.TIMESTAMP, exp.DataType.Type.TIMESTAMPNTZ, exp.DataType.Type.DATETIME},
        "zoned timestamp": {exp.DataType.Type.TIMESTAMPTZ},
    }
    return next((kind for kind, members in types.items() if to.this in members), "")


def _of_arithmetic(node: Any) -> str:
    left, right = kind_of(node.this), kind_of(node.expression)
    if isinstance(node.expression.unnest(), exp.Interval):
        return left if left == "zoned timestamp" else "timestamp"
    if {left, right} == {"date", "integer"}:
        return "date"
    if left == right and left in ("integer", "date"):
        return "integer"
    return "float" if "float" in (left, right) else ""


def _common(values: list[Any]) -> str:
    kinds = {kind_of(value) for value in values if value is not None and not isinstance(value, exp.Null)}
    if kinds == set(NUMBERS):
        return "float"
    return kinds.pop() if len(kinds) == 1 else ""
