"""Rules for numbers, booleans and NULL."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from sqlte.sql.translation.kinds import NUMBERS, kind_of, kind_of_type, name_of
from sqlte.sql.translation.writer import Rule, Writer, built, whole_number

_MOST_PLACES = 15


def _bit(writer: Writer, node: Any) -> str:
    return writer.filled(writer.dialect.flag, node) if writer.dialect.condition_values else writer.sql(node)


def _double(writer: Writer, node: Any) -> str:
    if kind_of(node) == "boolean":
        return writer.filled(writer.dialect.double, _bit(writer, node))
    return writer.filled(writer.dialect.double, node)


def may_be_undefined(node: Any) -> bool:
    """Whether some numbers give it no finite value, where NULL would not do in that value's place."""
    if isinstance(node, exp.Div | exp.IntDiv | exp.Mod):
        divisor = node.expression.unnest()
        is_defined = _is_positive(divisor) or (
            isinstance(divisor, exp.Nullif) and whole_number(divisor.expression) == 0
        )
    elif isinstance(node, exp.Ln | exp.Log | exp.Sqrt):
        is_defined = all(map(_is_positive, node.iter_expressions()))
    elif isinstance(node, exp.Pow):
        is_defined = whole_number(node.expression) is not None
    else:
        return False
    return not is_defined and "may_be_null" not in node.meta


def _is_positive(node: Any) -> bool:
    return isinstance(node, exp.Literal) and not node.is_string and float(node.this) > 0


def _defined(rule: Callable[[Writer, Any], str]) -> Rule:
    """The rule, in SQL that fails where the engine makes NULL of numbers."""

    def checked(writer: Writer, node: Any) -> str:
        sql = rule(writer, node)
        if "null_if_undefined" not in writer.forms or not may_be_undefined(node):
            return sql
        given = [f"{writer.sql(part)} IS NOT NULL" for part in node.iter_expressions() if not part.is_number]
        problem = "a quotient, logarithm or root has no finite value; use nullif(x, 0) or CASE"
        return writer.checked(sql, " AND ".join([f"{sql} IS NULL", *given]), problem)

    return checked


def _divide(writer: Writer, node: Any) -> str:
    """Elsewhere a quotient of integers is an integer, or a decimal of a few places."""
    return f"({_double(writer, node.this)} / {writer.sql(node.expression)})"


def _whole_divide(writer: Writer, node: Any) -> str:
    """DuckDB's // cuts off the fraction only where both sides are integers."""
    sides = (node.this, node.expression)
    if "float" in map(kind_of, sides):
        return _divide(writer, node)
    fix = "// depends on its operands' types; write floor(a / b)"
    integers = [side if kind_of(side) == "integer" else writer.form("only_integer", side, fix=fix) for side in sides]
    return writer.form("quotient", *integers)


def _remainder(writer: Writer, node: Any) -> str:
    if "float_remainder" in writer.forms and kind_of(node) == "float":
        return writer.form("float_remainder", node.this, node.expression)
    if "fraction_remainder" in writer.forms and kind_of(node) != "integer":
        return writer.form("fraction_remainder", node.this, node.expression)
    return f"({writer.filled(writer.dialect.mod, node.this, node.expression)})"


def _log(writer: Writer, node: Any) -> str:
    base, value = (node.this, node.expression) if node.expression else (exp.Literal.number(10), node.this)
    if (name := f"log{whole_number(base)}") in writer.forms:
        return writer.form(name, _double(writer, value))
    logarithms = [writer.form("log10", _double(writer, each)) for each in (value, base)]
    return f"({' / '.join(logarithms)})"


def _of_double(writer: Writer, node: Any) -> str:
    """Some engines give these the argument's type, or take no decimal."""
    name = {"ln": writer.dialect.ln, "pow": "POWER"}.get(node.key, node.key.upper())
    return f"{name}({', '.join(_double(writer, part) for part in node.iter_expressions())})"


def _own_form(writer: Writer, node: Any) -> str | None:
    if node.key not in writer.forms or kind_of(node.this) == "integer" or len(list(node.iter_expressions())) > 1:
        return None
    return writer.form(node.key, node.this)


def _round(writer: Writer, node: Any) -> str:
    """Halves go away from zero. A double is scaled first, so 0.285, which is a little less, rounds to 0.28."""
    places = whole_number(node.args["decimals"]) if node.args.get("decimals") else 0
    if places is None or abs(places) > _MOST_PLACES:
        raise UnsupportedError(f"round needs its places as a plain number, at most {_MOST_PLACES}")
    if places >= 0 and kind_of(node.this) == "integer":
        return writer.sql(node.this)
    if places == 0:
        return writer.form("round", node.this)
    template = "round($x * $scale) / $scale" if places > 0 else "round($x / $scale) * $scale"
    return writer.rewritten(template, x=node.this, scale=10 ** abs(places))


def _trunc(writer: Writer, node: Any) -> str:
    if len(list(node.iter_expressions())) > 1:
        raise UnsupportedError("trunc with places differs by type; write trunc(x * 100) / 100")
    return writer.form("trunc", next(node.iter_expressions()))


def _cast(writer: Writer, node: Any) -> str | None:
    value = node.this
    if node.to.is_type("double"):
        return _double(writer, value)
    if node.to.is_type("decimal"):  # not every engine rounds
        places = int(node.to.expressions[1].name) if len(node.to.expressions) > 1 else 0
        rounded = value if kind_of(value) == "text" else built("round($x, $places)", x=value, places=places)
        return writer.form(
            "decimal", rounded, node.to.expressions[0].name if node.to.expressions else "18", str(places)
        )
    if node.to.is_type("boolean"):
        return _as_boolean(writer, value)
    return _as_integer(writer, value) if kind_of_type(node.to) == "integer" else None


def _as_boolean(writer: Writer, value: Any) -> str | None:
    if kind_of(value) in NUMBERS and writer.dialect.condition_values:
        return writer.rewritten("$x <> 0", x=value)
    if "integer_booleans" in writer.forms and kind_of(value) != "boolean":
        raise UnsupportedError("it has no cast to a boolean; write a comparison, such as x <> 0")
    return None


def _as_integer(writer: Writer, value: Any) -> str | None:
    if kind_of(value) == "boolean":
        return _bit(writer, value)
    if kind_of(value) in ("integer", "text") or _is_whole(value.unnest()):
        return writer.filled(writer.dialect.integer, value)
    if "nearest_integer" not in writer.forms:
        return None
    has_fraction = any(kind_of(literal) == "float" for literal in value.find_all(exp.Literal))
    if "float_literals" in writer.forms and has_fraction and not value.find(exp.Div):
        raise UnsupportedError("DuckDB rounds a decimal's half otherwise than a double's; cast round(x) or floor(x)")
    fix = "its cast cuts off what DuckDB's rounds; cast floor(x) or round(x), and for a flag write if(x, 1, 0)"
    return writer.form("nearest_integer", value, fix=fix)


def _is_whole(node: Any) -> bool:
    return name_of(node) in ("floor", "ceil", "trunc", "round") and len(list(node.iter_expressions())) == 1


def _try_cast(writer: Writer, node: Any) -> str:
    raise UnsupportedError("engines disagree on what can be cast; test the value with CASE, and cast it")


def _extreme(writer: Writer, node: Any) -> str | None:
    """DuckDB's least and greatest skip NULL."""
    values = [node.this, *node.expressions]
    if len(values) == 1:
        return writer.sql(node.this)
    arguments = [writer.sql(value) for value in values]
    if "spreads_null" in writer.forms:
        constants = [sql for value, sql in zip(values, arguments, strict=True) if isinstance(value, exp.Literal)]
        arguments = [
            sql if sql in constants else f"COALESCE({', '.join([sql, *(constants[:1] or _others(arguments, i))])})"
            for i, sql in enumerate(arguments)
        ]
    if "exact" in writer.forms and "text" in map(kind_of, values):
        arguments[0] = writer.form("exact", arguments[0])
    return writer.form(node.key, ", ".join(arguments))


def _others(values: list[str], position: int) -> list[str]:
    return values[:position] + values[position + 1 :]


def _in(writer: Writer, node: Any) -> None:
    if "lists_skip_null" in writer.forms and any(isinstance(value, exp.Null) for value in node.expressions):
        raise UnsupportedError("it ignores a NULL in a list; leave it out, and test IS NULL")


def _is(writer: Writer, node: Any) -> str | None:
    """sqlglot drops IS TRUE where it is missing, and with it the answer for NULL."""
    if not isinstance(node.expression, exp.Boolean):
        return None
    test, wanted = "$x" if node.expression.this else "NOT $x", 0 if node.args.get("negate") else 1
    return writer.rewritten(f"CASE WHEN {test} THEN 1 ELSE 0 END = {wanted}", x=node.this)


def _hash(writer: Writer, node: Any) -> str:
    raise UnsupportedError("no other engine has DuckDB's hash; use md5, or a remainder such as id % 10")


RULES: dict[str, Rule] = {
    "div": _defined(_divide),
    "intdiv": _defined(_whole_divide),
    "mod": _defined(_remainder),
    "log": _defined(_log),
    **dict.fromkeys(("ln", "exp", "sqrt", "pow"), _defined(_of_double)),
    **dict.fromkeys(("floor", "ceil", "sign"), _own_form),
    "round": _round,
    "trunc": _trunc,
    "cast": _cast,
    "trycast": _try_cast,
    **dict.fromkeys(("least", "greatest"), _extreme),
    "in": _in,
    "is": _is,
    "hash": _hash,
}
