"""The plan: a Spec with its columns spelled as SQL. templates/macros/shared/plan.sql documents its fields."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlglot import exp

from sqlte.errors import Error
from sqlte.spec import Column, Duration, Feature, Spec, rules
from sqlte.spec.table import HELD_OUT
from sqlte.sql import expressions, guards, text
from sqlte.sql.dialects import Dialect

Plan = dict[str, Any]
Speller = Callable[[Column], str]

ROLES = ("target", "weight", "trials", "train_where", "time", "known_at", "fold", "key")


def used(spec: Spec, command: str) -> dict[str, Column]:
    """The column settings, features apart, that a command needs of its input."""
    names = () if command == "apply" else ROLES if command in HELD_OUT else ROLES[:-2]
    return {name: column for name in names if (column := getattr(spec, name))}


def narrowed(spec: Spec, *features: Feature) -> Spec:
    return replace(spec, features=features)


def as_stored(spec: Spec) -> Spec:
    """The settings as they read a table of sums, where each expression and each bin has become a column's value."""

    def named(columns: tuple[Column, ...]) -> tuple[Column, ...]:
        return tuple(replace(column, expr=None, bins=()) for column in columns)

    features = [replace(each, columns=named(each.columns), parents=named(each.parents)) for each in spec.features]
    return replace(spec, features=tuple(features))


def by_name(dialect: Dialect) -> Speller:
    """Spells columns without seeing the table."""

    def reference(node: exp.Column) -> str:
        return "t." + (text.quoted if node.this.args.get("quoted") else text.identifier)(dialect.name, node.name)

    def spell(column: Column) -> str:
        if column.expr:
            return expressions.expression(dialect.name, column, reference)
        return "t." + text.identifier(dialect.name, column.name)

    return spell


def check(spec: Spec, command: str, stable_rows: bool = False) -> None:
    """Refuse what the command cannot do with these settings, whatever the data."""
    rules.check_command(spec, command)
    if command in HELD_OUT and spec.holdout == "kfold" and not (spec.key or spec.fold or stable_rows):
        raise Error(
            "a table has no stable row order to make folds from; set key to a column that identifies a row or a "
            "group, or fold to a column of fold numbers",
            "key",
        )


def build(spec: Spec, dialect: Dialect, source: str, roles: dict[str, str], spell: Speller, **extra: Any) -> Plan:
    """`roles` holds the SQL of the column settings that are in use; `spell` gives that of a category."""
    columns = {
        column: {"name": column.name, "sql": (sql := spell(column)), "scored": sql, "bins": list(column.bins)}
        for column in spec.categories
    }
    features = [
        {
            **{name: getattr(feature, name) for name in ("name", "group", "method", "smoothing", "prior")},
            "levels": [[columns[column] for column in level] for level in feature.levels],
            "window": _duration(feature.window),
            "half_life": _duration(feature.half_life),
            "outputs": spec.outputs(feature),
        }
        for feature in spec.features
    ]
    given = {name: column for name in ROLES if (column := getattr(spec, name))}
    return {
        "d": vars(dialect),
        "source": source,
        **{name: getattr(spec, name) for name in ("holdout", "key_type", "folds", "seed", "temporal", "label_chooses")},
        **dict.fromkeys(ROLES),
        "trials": bool(spec.trials),  # stored sums are read without the column, but their layout depends on it
        **roles,
        "names": {name: column.name for name, column in given.items()},
        "computed": any(column.expr or column.bins for column in (*columns, *given.values())),
        "labels": list(spec.labels),
        "classes": bool(spec.classes),
        "delay": _duration(spec.delay),
        "step": _duration(spec.step),
        "as_of": _as_of(spec, dialect),
        "columns": list(columns.values()),
        "features": features,
        **extra,
    }


def _duration(duration: Duration | None) -> dict[str, Any] | None:
    return {"amount": duration.amount, "text": duration.text} if duration else None


def _as_of(spec: Spec, dialect: Dialect) -> dict[str, Any] | None:
    if not spec.as_of:
        return None
    expr = spec.as_of.expr
    if expr and (names := expressions.names_in(expr)):
        raise Error(f"is one time for all rows, so it cannot read their column {names[0]}; use a subquery", "as_of")
    return {"amount": spec.as_of.amount, "text": spec.as_of.text, "sql": by_name(dialect)(expr) if expr else None}


def unbound(spec: Spec, dialect: Dialect, source: str, command: str, **extra: Any) -> Plan:
    """The plan for a table that we cannot see. Under `apply` that is the table to score, with its time if needed."""
    check(spec, command)
    spell = by_name(dialect)
    if command == "apply":
        extra.setdefault("scored_time", spell(spec.time) if spec.time and not spec.as_of else None)
    elif command != "update":
        guards.check(spec, command)
    roles = {name: spell(column) for name, column in used(spec, command).items()}
    if "target" in roles and not spec.labels and expressions.is_condition(spec.target) and dialect.condition_values:
        roles["target"] = dialect.flag.format(roles["target"])
    return build(spec, dialect, source, roles, spell, **extra)


def between(spec: Spec, dialect: Dialect, scored: str, train: str) -> Plan:
    """The plan that scores one table that we cannot see with the training rows of another."""
    guards.check_relations(spec, dialect, scored, train)
    time = by_name(dialect)(spec.time) if spec.time and not spec.as_of else None
    return unbound(spec, dialect, train, "train", scored=scored, scored_time=time)
