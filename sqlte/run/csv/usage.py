"""How an expression uses a column, which settles what its text cells are taken for."""

from typing import Any

from sqlglot import exp

_TEXT_FUNCTIONS = (
    *(exp.Substring, exp.Left, exp.Right, exp.Length, exp.Like, exp.ILike, exp.RegexpLike, exp.RegexpExtract),
    *(exp.Upper, exp.Lower, exp.Trim, exp.StartsWith, exp.EndsWith, exp.Contains, exp.Pad, exp.MD5, exp.SplitPart),
    *(exp.Replace, exp.RegexpReplace, exp.Bracket, exp.Split, exp.StrPosition),
)
_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod)


def of(node: Any, is_category: bool) -> str:
    """One of text, as in LEFT(zip, 3); equality with text, as in zip = '0412'; number; order; or any."""
    parent = node.parent
    if parent is None:
        return "text" if is_category else "any"
    if isinstance(parent, exp.Cast):
        return "text" if parent.is_type(*exp.DataType.TEXT_TYPES) else "any"
    if isinstance(parent, exp.DPipe | exp.Concat) or (isinstance(parent, _TEXT_FUNCTIONS) and node.arg_key == "this"):
        return "text"
    whole, others = _alternatives(node)
    literals = [other for other in others if isinstance(other, exp.Literal)]
    if any(literal.is_string for literal in literals):
        if whole or isinstance(parent, exp.EQ | exp.NEQ | exp.In):
            return "text" if whole else "equality"
    elif literals and isinstance(parent, (*_ORDERINGS, *_ARITHMETIC)):
        return "number"
    if whole and all(isinstance(other, exp.Null) for other in others):
        return of(whole, is_category)
    return "order" if isinstance(parent, _ORDERINGS) else "any"


def _alternatives(node: Any) -> tuple[Any, list[Any]]:
    """The expression that may pass the node's value on as its own, if any, and the values that stand beside it."""
    parent = node.parent
    whole: Any = parent if isinstance(parent, exp.Paren | exp.Coalesce | exp.Nullif) else None
    values = list(parent.iter_expressions())
    if node.arg_key in ("true", "false", "default") and isinstance(parent, exp.If | exp.Case):
        whole = parent.parent if parent.arg_key == "ifs" else parent
        branches = [whole, *whole.args.get("ifs", [])]
        values = [each.args[key] for each in branches for key in ("true", "false", "default") if each.args.get(key)]
    return whole, [value for value in values if value is not node]
