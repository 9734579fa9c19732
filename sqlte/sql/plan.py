"""The plan: a Spec with its columns spelled as SQL, in the form that the macros read."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlglot import exp

from sqlte.errors import Error, shown
from sqlte.spec import Column, Feature, Spec, rules
from sqlte.sql import expressions, text
from sqlte.sql.dialects import Dialect

Plan = dict[str, Any]
Speller = Callable[[Column], str]

HELD_OUT = ("encode", "tune")


def used(spec: Spec, command: str) -> dict[str, Column]:
    """The column settings, features apart, that a command reads."""
    if command == "apply":
        return {}
    names = ["target", "weight", "trials", "train_where", "time", "known_at"]
    names += ["fold", "key"] if command in HELD_OUT else []
    return {name: column for name in names if (column := getattr(spec, name))}


def narrowed(spec: Spec, feature: Feature) -> Spec:
    return replace(spec, features=(feature,))


def as_stored(spec: Spec) -> Spec:
    """The settings as they read a table of sums, where each expression has become a column."""

    def named(columns: tuple[Column, ...]) -> tuple[Column, ...]:
        return tuple(replace(column, expr=None) for column in columns)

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
    target = expressions.sole_name(spec.target)
    for column in (*spec.categories, spec.key, spec.fold, spec.time):
        if column and column.expr and target in expressions.names_in(column):
            raise Error(f"{shown(column.expr)} reads the target, which would give the label away", column.place)


def build(spec: Spec, dialect: Dialect, source: str, roles: dict[str, str], spell: Speller, **extra: Any) -> Plan:
    """`roles` holds the SQL of the column settings that are in use; `spell` gives that of a category."""
    columns = {
        column: {"name": column.name, "sql": (sql := spell(column)), "scored": sql} for column in spec.categories
    }
    features = [
        {
            "name": feature.name,
            "levels": [[columns[column] for column in level] for level in feature.levels],
            "method": feature.method,
            "smoothing": feature.smoothing,
            "prior": feature.prior,
            "outputs": spec.outputs(feature),
            "rows": None,
        }
        for feature in spec.features
    ]
    return {
        **dict.fromkeys(("target", "weight", "train_where", "fold", "key", "time", "known_at")),
        "trials": bool(spec.trials),  # stored sums are read without the column, but their layout depends on it
        **dict.fromkeys(("row", "order", "into", "append", "stored", "batch_column", "flag_unseen", "rescan")),
        **{name: getattr(spec, name) for name in ("holdout", "key_type", "folds", "seed", "temporal")},
        **{name: getattr(spec, name) for name in ("delay", "window", "as_of")},
        "d": vars(dialect),
        "prefix": "sqlte",
        "given": [],
        "source": source,
        "scored": source,
        "labels": list(spec.labels),
        "classes": bool(spec.classes),
        "columns": list(columns.values()),
        "features": features,
        **roles,
        **extra,
    }


def unbound(spec: Spec, dialect: Dialect, source: str, command: str, **extra: Any) -> Plan:
    """The plan for a table that we cannot see."""
    check(spec, command)
    spell = by_name(dialect)
    roles = {name: spell(column) for name, column in used(spec, command).items()}
    if "target" in roles and not spec.labels and expressions.is_condition(spec.target) and dialect.name != "tsql":
        roles["target"] = expressions.as_number(roles["target"])
    return build(spec, dialect, source, roles, spell, **extra)
