"""Settings that would give a label away. They are judged by the columns that they read, not by how they are written."""

from collections.abc import Callable, Collection
from dataclasses import replace

from sqlte.errors import Error, listed, shown
from sqlte.spec import Column, Spec
from sqlte.spec.table import HELD_OUT
from sqlte.sql import expressions, names
from sqlte.sql.dialects import Dialect

Resolver = Callable[[str, str], str]  # from a name and its place to the input's own spelling


def settled(spec: Spec) -> Spec:
    """The settings, knowing whether the label has a say in which rows train."""
    choosers = filter(None, (spec.train_where, spec.weight, spec.trials))
    return replace(
        spec, label_chooses=any(expressions.reads(each) & expressions.reads(spec.target) for each in choosers)
    )


def check(spec: Spec, command: str, resolve: Resolver = lambda name, _: name.casefold()) -> None:
    """Without an input to `resolve` names in, those that differ only in case count as one column."""

    def identity(column: Column) -> tuple[str, tuple[float, ...]]:
        name = expressions.sole_name(column)
        return (f"({column.expr})" if name is None else resolve(name, column.place)), column.bins

    def reads_target(column: Column) -> bool:
        if None in (expressions.sole_name(column), expressions.sole_name(spec.target)):
            return bool(expressions.reads(column) & expressions.reads(spec.target))
        return identity(column)[0] == identity(spec.target)[0]

    splitter = (spec.key or spec.fold) if command in HELD_OUT else None
    for column in filter(None, (*spec.categories, splitter, spec.time)):
        if reads_target(column):
            problem = "is the target" if not column.expr and not spec.target.expr else "reads the target's column"
            raise Error(f"{shown(column.expr or column.name)} {problem}, which would give the label away", column.place)
    for feature in spec.features:
        identities = set(map(identity, feature.key))
        if len(identities) < len(feature.key):
            columns = listed(column.name for column in feature.key)
            raise Error(f"a column stands twice in {columns}; name it once", feature.place)
        if splitter and identity(splitter) in identities:
            raise Error(
                f"{shown(splitter.name)} is also the {splitter.place}, so its training rows would only ever get "
                f"the prior; choose another {splitter.place}",
                feature.place,
            )


def sees_all_labels(spec: Spec) -> bool:
    """Whether `apply` would show a training row its own label. Only a row's own time hides that."""
    return not spec.time or bool(spec.as_of)


def check_sides(spec: Spec, same: bool, otherwise: str = "") -> None:
    """`same` says that `apply` was given its training rows to score."""
    if same and sees_all_labels(spec):
        fix = "leave out as_of, or use encode for them" if spec.time else "use encode for them"
        raise Error(f"these are the rows to score too, so each would see its own label; {fix}{otherwise}", "train")


def check_relations(
    spec: Spec, dialect: Dialect, scored: str, train: str, catalogs: Collection[str] | None = None
) -> None:
    """`check_sides` for two tables or queries, in SQL."""
    check_sides(spec, scored.casefold() == train.casefold())
    sides = [names.whole_of(dialect, f"SELECT * FROM {relation} AS t") for relation in (scored, train)]
    if sides[0] and sides[1]:
        otherwise = ". If they are two tables, name both in full"
        check_sides(spec, names.may_be_one(dialect, sides[0], sides[1], catalogs), otherwise)
