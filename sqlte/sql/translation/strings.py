"""Rules for text. DuckDB compares it byte for byte, and counts it in characters."""

import re
from functools import reduce
from typing import Any

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from sqlte.sql.translation.kinds import kind_of, kind_of_type, name_of
from sqlte.sql.translation.writer import Rule, Writer, built, verbatim, whole_number

_ORDERINGS = ("lt", "lte", "gt", "gte", "between")
_BECOMING_ASCII = {"lower": {"\u0130": "i", "\u212a": "k"}, "upper": {"\u0131": "I", "\u017f": "S"}}


def _literal(node: Any, what: str) -> str:
    if not node.is_string:
        raise UnsupportedError(f"{what} must be written out, in quotes")
    return str(node.this)


def _as_text(writer: Writer, node: Any) -> str:
    kind = kind_of(node)
    if kind in ("float", "timestamp", "zoned timestamp"):
        raise UnsupportedError(f"engines spell a {kind} differently; cast it to an integer or a date, or use strftime")
    if kind == "boolean":
        return writer.rewritten("CASE CAST($x AS INTEGER) WHEN 1 THEN 'true' WHEN 0 THEN 'false' END", x=node)
    is_text = kind == "text" and not isinstance(node.unnest(), exp.Column)  # a column may be an enum or a UUID
    sql = writer.sql(node) if is_text else writer.filled(writer.dialect.text, node)
    if kind or "is_float" not in writer.forms or isinstance(node, exp.Null):
        return sql
    while isinstance(node, exp.Paren | exp.Floor | exp.Ceil | exp.Round):  # to DuckDB, a float stays one
        node = node.this
    problem = "engines spell a float differently; cast it to an integer"
    return writer.checked(sql, writer.form("is_float", node), problem)


def _cast(writer: Writer, node: Any) -> str | None:
    return _as_text(writer, node.this) if kind_of_type(node.to) == "text" else None


def _compare(writer: Writer, node: Any) -> str | None:
    """Collations may ignore case, accents and trailing spaces, and order by language."""
    form = "ordered" if node.key in _ORDERINGS and "ordered" in writer.forms else "exact"
    operands = [part for part in node.iter_expressions() if not isinstance(part, exp.Null)]
    kinds = set(map(kind_of, operands))
    if form not in writer.forms or kinds - {"text", ""}:
        return None
    if "collates_any" in writer.forms:
        return _with_operand(writer, node, node.this, form)
    if "text" in kinds:
        # A literal takes a collation even where it stands for a date or a number.
        texts = sorted((part for part in operands if kind_of(part) == "text"), key=lambda part: not part.is_string)
        return _with_operand(writer, node, texts[0], form)
    if "if_text" in writer.forms and len(operands) > 1:
        exact = _with_operand(writer, node, node.this, form)
        return writer.form("if_text", operands[0], operands[1], exact, writer.plain(node))
    return None


def _with_operand(writer: Writer, node: Any, operand: Any, form: str) -> str:
    position = next(i for i, part in enumerate(node.iter_expressions()) if part is operand)
    changed = node.copy()
    list(changed.iter_expressions())[position].replace(verbatim(writer.form(form, operand)))
    return writer.plain(changed)


def _may_be_text(writer: Writer, *nodes: Any) -> bool:
    return "exact" in writer.forms and set(map(kind_of, nodes)) <= {"text", ""}


def _nullif(writer: Writer, node: Any) -> str | None:
    if not _may_be_text(writer, node.this, node.expression):
        return None
    return writer.rewritten("CASE WHEN $a = $b THEN NULL ELSE $a END", a=node.this, b=node.expression)


def _case(writer: Writer, node: Any) -> str | None:
    if not node.this or not _may_be_text(writer, node.this, *(branch.this for branch in node.args["ifs"])):
        return None
    searched = node.copy()
    for branch in searched.args["ifs"]:
        branch.set("this", built("$a = $b", a=node.this, b=branch.this))
    searched.set("this", None)
    return writer.plain(searched)


def _exact(writer: Writer, node: Any) -> str:
    return writer.form("exact", node) if "exact" in writer.forms else writer.sql(node)


def _like(writer: Writer, node: Any) -> str:
    """DuckDB's patterns have no escape unless one is named. Most other engines take a backslash for one."""
    like, escape = (node.this, node.expression.name) if isinstance(node, exp.Escape) else (node, "")
    value, pattern = like.this, _literal(like.expression, "a pattern")
    if isinstance(like, exp.ILike):
        value, pattern = _cased(writer, "lower", value, pattern.isascii()), pattern.lower()
    any_text, any_character, special, escaped = writer.forms["pattern"].split()
    pieces = []
    for piece in re.findall(f"{re.escape(escape)}.|." if escape else ".", pattern, re.DOTALL):
        if piece in ("%", "_"):
            pieces.append(any_text if piece == "%" else any_character)
        else:
            pieces.append(escaped.format(piece[-1]) if piece[-1] in special else piece[-1])
    sql = writer.form("like", value, _exact(writer, exp.Literal.string("".join(pieces))))
    return f"(NOT {sql})" if like.args.get("negate") else sql


def _cased(writer: Writer, name: str, text: Any, meets_ascii: bool) -> str:
    """lower or upper. Where the result only meets ASCII text, the only letters that matter are those that become it."""
    sql = writer.form(name, text)
    if f"beyond_{name}" not in writer.forms:
        return sql
    if meets_ascii:
        for letter, changed in _BECOMING_ASCII[name].items():
            sql = writer.form("replace", sql, exp.Literal.string(letter), exp.Literal.string(changed))
        return sql
    problem = f"{name} changes only ASCII letters on this engine; store the text in one case"
    return writer.checked(sql, writer.form(f"beyond_{name}", text), problem)


def _change_case(writer: Writer, node: Any) -> str:
    return _cased(writer, node.key, node.this, "meets_ascii" in node.meta)


def _joined(writer: Writer, parts: list[str]) -> str:
    return reduce(lambda left, right: writer.form("join", left, right), parts)


def _join(writer: Writer, node: Any) -> str:
    return writer.form("join", _as_text(writer, node.this), _as_text(writer, node.expression))


def _concat(writer: Writer, node: Any) -> str:
    """Unlike ||, it skips NULL."""
    parts = [(part.is_string, _as_text(writer, part)) for part in node.expressions]
    return _joined(writer, [sql if is_constant else f"COALESCE({sql}, '')" for is_constant, sql in parts])


def _concat_ws(writer: Writer, node: Any) -> str:
    separator, *values = node.expressions
    start = len(_literal(separator, "a separator")) + 1
    parts = [f"COALESCE({_joined(writer, [writer.sql(separator), _as_text(writer, x)])}, '')" for x in values]
    return writer.form("rest", _joined(writer, parts), str(start))


def _is_at_least(node: Any, least: int) -> bool:
    node = node.unnest()
    if isinstance(node, exp.Add):
        return _is_at_least(node.this, 0) and _is_at_least(node.expression, least)
    value = 0 if name_of(node) in ("length", "strposition") else whole_number(node)
    return value is not None and value >= least


def _end(writer: Writer, node: Any) -> str:
    """left and right. A negative count means all but so many."""
    count = node.expression
    if not _is_at_least(count, 0):
        template = "CASE WHEN $n < -length($s) THEN 0 WHEN $n < 0 THEN length($s) + $n ELSE $n END"
        count = built(template, s=node.this, n=count)
    return writer.form(node.key, node.this, count)


def _substring(writer: Writer, node: Any) -> str:
    text, start, length = node.this, node.args.get("start") or exp.Literal.number(1), node.args.get("length")
    if length is None and _is_at_least(start, 1):
        return writer.form("rest", text, start)
    if length is None:
        template = "CASE WHEN $start IN (0, 1) THEN $s ELSE right($s, if($start < 0, -$start, 1 - $start)) END"
        return writer.rewritten(template, s=text, start=start)
    if _is_at_least(start, 1) and _is_at_least(length, 0):
        return writer.form("substring", text, start, length)
    if whole_number(start) == 1:
        return writer.form("left", text, built("if($n < 0, 0, $n)", n=length))
    raise UnsupportedError("engines disagree on a start below 1 and a negative length; write left(substring(s, i), n)")


def _trim(writer: Writer, node: Any) -> str:
    characters = node.expression or exp.Literal.string(" ")
    if "trims_words" in writer.forms and len(_literal(characters, "what to trim")) != 1:
        raise UnsupportedError("it trims a word, not each of its characters; trim one character at a time")
    side = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(str(node.args.get("position")).upper(), "trim")
    return writer.form(side, node.this, characters)


def _pad(writer: Writer, node: Any) -> str:
    name, filling = "lpad" if node.args.get("is_left") else "rpad", node.args.get("fill_pattern") or "' '"
    return writer.form(name, node.this, node.expression, filling)


def _position(writer: Writer, node: Any) -> str:
    return writer.form("position", _exact(writer, node.this), node.args["substr"])


def _replace(writer: Writer, node: Any) -> str:
    return writer.form("replace", node.this, _exact(writer, node.expression), node.args["replacement"])


def _split_part(writer: Writer, node: Any) -> str:
    delimiter, index = node.args["delimiter"], node.args["part_index"]
    if not _is_at_least(index, 1) or not _literal(delimiter, "a delimiter"):
        raise UnsupportedError("split_part needs a delimiter, and a plain position of 1 or more")
    return writer.form("split_part", node.this, delimiter, index)


def _regexp(writer: Writer, node: Any) -> str:
    options = next((node.args[key].name for key in ("flag", "modifiers", "parameters") if node.args.get(key)), "")
    if options not in (("", "g") if isinstance(node, exp.RegexpReplace) else ("",)):
        raise UnsupportedError("engines disagree on a regular expression's options; leave them out")
    pattern = _exact(writer, node.expression)
    if isinstance(node, exp.RegexpLike):
        return writer.form("regexp_matches", node.this, pattern)
    if isinstance(node, exp.RegexpExtract):
        return writer.form("regexp_extract", node.this, pattern, node.args.get("group") or "0")
    if set(_literal(node.args["replacement"], "a replacement")) & set("\\$"):
        raise UnsupportedError("engines disagree on \\ and $ in a replacement; use regexp_extract")
    return writer.form("regexp_replace" + "_all" * bool(options), node.this, pattern, node.args["replacement"])


def _form(name: str) -> Rule:
    return lambda writer, node: writer.form(name, node.this)


def _in_other_words(template: str) -> Rule:
    return lambda writer, node: writer.rewritten(template, s=node.this, part=node.expression)


RULES: dict[str, Rule] = {
    "cast": _cast,
    **dict.fromkeys(("eq", "neq", "nullsafeeq", "nullsafeneq", "in", *_ORDERINGS), _compare),
    "nullif": _nullif,
    "case": _case,
    **dict.fromkeys(("like", "ilike", "escape"), _like),
    "dpipe": _join,
    "concat": _concat,
    "concatws": _concat_ws,
    **dict.fromkeys(("left", "right"), _end),
    "substring": _substring,
    "trim": _trim,
    "pad": _pad,
    "strposition": _position,
    "replace": _replace,
    "splitpart": _split_part,
    **dict.fromkeys(("regexplike", "regexpextract", "regexpreplace"), _regexp),
    **dict.fromkeys(("lower", "upper"), _change_case),
    **{name: _form(name) for name in ("length", "md5", "reverse")},
    "contains": _in_other_words("strpos($s, $part) > 0"),
    "startswith": _in_other_words("left($s, length($part)) = $part"),
    "endswith": _in_other_words("right($s, length($part)) = $part"),
}
