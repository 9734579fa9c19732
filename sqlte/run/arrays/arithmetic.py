"""The macros' arithmetic, carried out by NumPy. DuckDB takes longer to plan a formula than NumPy takes to apply it to
100,000 rows, and divides integers by a constant three times as slowly.

Values are doubles, in which NaN is NULL, or 64-bit integers or booleans with no NULL. That is enough for what the
macros write, but not for users' expressions, which are always left to DuckDB.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import sqlglot
from sqlglot import exp

from sqlte.run.arrays import blocks

Columns = Mapping[str, Any]  # arrays of one length, or single values, each under its qualified name

_NULL = np.float64("nan")


class Unknown(Exception):
    """SQL, or a type, that only DuckDB knows."""


def _remainder(a: Any, b: Any) -> Any:
    """With the sign of `a`, as in SQL. NumPy's own takes several times as long."""
    if a.dtype.kind != "i":
        raise Unknown
    if a.min(initial=0) < 0:
        return np.fmod(a, b)
    return a - (a.view(np.uint64) // np.uint64(b)).view(np.int64) * b


def _where(condition: Any, chosen: Any, other: Any) -> Any:
    """Often all rows go one way, which is quicker to see than to carry out."""
    count = np.count_nonzero(condition)
    if 0 < count < condition.size:
        return np.where(condition, chosen, other)
    return (chosen if count else other).astype(np.result_type(chosen, other), copy=False)


def _coalesce(*values: Any) -> Any:
    return reduce(lambda a, b: _where(np.isnan(a), b, a) if a.dtype.kind == "f" else a, values)


def _case(*values: Any) -> Any:
    """Conditions and their values in turn, and last the value for the other rows."""
    result = values[-1]
    for condition, value in zip(values[-3::-2], values[-2::-2], strict=True):
        result = _where(condition, value, result)
    return result


def _whole(kind: type) -> Callable[[Any], Any]:
    def cast(value: Any) -> Any:
        if value.dtype.kind == "f":
            raise Unknown
        return value.astype(kind, copy=False)

    return cast


# A comparison with NULL is false here, not NULL. Only NOT could tell the two apart, so it is not among these.
_OPERATORS: dict[type, Callable[..., Any]] = {
    exp.Add: np.add,
    exp.Sub: np.subtract,
    exp.Mul: np.multiply,
    exp.Div: np.true_divide,
    exp.Mod: _remainder,
    exp.Pow: np.float_power,
    exp.Neg: np.negative,
    exp.Ln: np.log,
    exp.Sqrt: np.sqrt,
    exp.LT: np.less,
    exp.LTE: np.less_equal,
    exp.GT: np.greater,
    exp.GTE: np.greater_equal,
    exp.EQ: np.equal,
    exp.NEQ: lambda a, b: (a < b) | (a > b),
    exp.Between: lambda a, low, high: (a >= low) & (a <= high),
    exp.And: np.logical_and,
    exp.Or: np.logical_or,
    exp.Coalesce: _coalesce,
    exp.Nullif: lambda a, b: _where(a == b, _NULL, a),
}
_CASTS: dict[Any, Callable[[Any], Any]] = {
    exp.DataType.Type.DOUBLE: lambda value: value.astype(np.float64, copy=False),
    exp.DataType.Type.BIGINT: _whole(np.int64),
    exp.DataType.Type.TINYINT: _whole(np.int8),
}


class Formulas:
    """Expressions as one list of operations, in which each part that they repeat stands once."""

    def __init__(self, nodes: Sequence[Any]) -> None:
        self._places: dict[Any, int] = {}  # of each part's value
        self._constants: list[Any] = []  # by place; None where the value is read or computed
        self._operations: list[tuple[int, Callable[..., Any], list[int]]] = []
        self.reads: dict[str, int] = {}
        self._results = [self._place(node) for node in nodes]

    def __call__(self, columns: Columns) -> list[Any]:
        """Each expression's values, as many as the columns have."""
        size = max((len(each) for each in columns.values() if each.ndim), default=1)
        results = blocks.joined(partial(self.of_block, columns), size)
        return [each if each.ndim else np.full(size, each) for each in results]

    def of_block(self, columns: Columns, rows: slice) -> list[Any]:
        """Where all these rows have the same value, it may stand alone for them."""
        values = self._constants.copy()
        for name, place in self.reads.items():
            values[place] = columns[name][rows] if columns[name].ndim else columns[name]
        with np.errstate(all="ignore"):  # both branches of a CASE are computed
            for place, operator, operands in self._operations:
                values[place] = operator(*[values[each] for each in operands])
        return [values[place] for place in self._results]

    def _place(self, node: Any) -> int:
        node = node.unalias().unnest()
        if node not in self._places:
            constant = _constant(node)
            operation = None if constant is not None or isinstance(node, exp.Column) else _operation(node)
            operands = [self._place(each) for each in operation[1]] if operation else []
            place = self._places[node] = len(self._constants)
            self._constants.append(constant)
            if operation:
                self._operations.append((place, operation[0], operands))
            elif constant is None:
                self.reads[f"{node.table}.{node.name}"] = place
        return self._places[node]


def _constant(node: Any) -> Any:
    if isinstance(node, exp.Null) or (isinstance(node, exp.Literal) and node.is_string and node.this == "NaN"):
        return _NULL
    if isinstance(node, exp.Boolean):
        return np.bool_(node.this)
    if isinstance(node, exp.Literal) and node.is_number:
        return np.int64(node.this) if node.this.isdigit() and int(node.this) < 2**63 else np.float64(node.this)
    return None


def _operation(node: Any) -> tuple[Callable[..., Any], list[Any]]:
    """The function of a node, and its operands."""
    if type(node) in _OPERATORS:
        return _OPERATORS[type(node)], list(node.iter_expressions())
    if type(node) is exp.Cast and node.to.this in _CASTS:
        return _CASTS[node.to.this], [node.this]
    if isinstance(node, exp.Case):
        operands = []
        for branch in node.args["ifs"]:
            condition = exp.EQ(this=node.this.copy(), expression=branch.this.copy()) if node.this else branch.this
            operands += [condition, branch.args["true"]]
        return _case, [*operands, node.args.get("default") or exp.Null()]
    test = node.this if isinstance(node, exp.Not) else node
    if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null):
        negated = (test is not node) != bool(test.args.get("negate"))
        return (lambda value: ~np.isnan(value)) if negated else np.isnan, [test.this]
    raise Unknown


@lru_cache(maxsize=256)
def _formulas(texts: tuple[str, ...]) -> Formulas:
    return Formulas([sqlglot.parse_one(text, read="duckdb") for text in texts])


def computed(formulas: Sequence[Mapping[str, str]], columns: Columns) -> dict[str, Any]:
    """The values of a macro's list of {name, sql}."""
    values = _formulas(tuple(each["sql"] for each in formulas))(columns)
    return {each["name"]: value for each, value in zip(formulas, values, strict=True)}


def of_block(formulas: Sequence[Mapping[str, str]], columns: Columns) -> dict[str, Any]:
    """The same for the columns of one block. A value that all its rows have may stand alone for them."""
    values = _formulas(tuple(each["sql"] for each in formulas)).of_block(columns, slice(None))
    return {each["name"]: value for each, value in zip(formulas, values, strict=True)}


def by_block(sql: str, columns: Columns) -> Callable[[slice], Any]:
    """A formula whose values are computed as they are needed."""
    formulas = _formulas((sql,))
    return lambda rows: formulas.of_block(columns, rows)[0]


def from_arrow(column: Any) -> Any:
    """The values of a column. Beside a NULL an integer becomes a double, so all must be ones that a double holds."""
    if column.type == pa.float64() or (column.type == pa.bool_() and not column.null_count):
        return column.to_numpy(zero_copy_only=False)
    if pa.types.is_integer(column.type) and not column.null_count:
        values = column.to_numpy(zero_copy_only=False)
        if -(2**53) < int(values.min(initial=0)) <= int(values.max(initial=0)) < 2**53:
            return values.astype(np.int64, copy=False)
    raise Unknown


def prefixed(prefix: str, columns: Columns) -> dict[str, Any]:
    return {prefix + name: values for name, values in columns.items()}


def is_tame(values: Any) -> bool:
    """Whether these labels or weights are of a size that no formula over them can overflow, or their product vanish.
    The NaN that may follow would pass for NULL here."""
    for rows in blocks.blocks(len(values)):
        sizes = np.abs(values[rows])
        if (sizes > 1e50).any() or ((sizes < 1e-100) & (sizes > 0)).any():
            return False
    return True
