"""Refusals that depend on the data's values."""

from typing import Any

from sqlte.errors import Error, listed, shown
from sqlte.run.binding import Binding
from sqlte.spec import limits
from sqlte.spec.table import METHODS
from sqlte.sql.render import render

_FOLD_SAMPLE = 1000  # training rows. Where they fall in two folds, the others need not be hashed to tell


def inspect(binding: Binding) -> None:
    """Refuse data that would give a wrong or empty result. The batch of an update may lack any label."""
    spec, source = binding.spec, binding.source
    if binding.command == "apply":
        for probe in binding.probes:
            for value in source.some(probe.value, probe.condition):
                raise probe.refusal(value)
        return
    found = _scan(binding, 0 if source.is_small() and spec.key_type != "text" else _FOLD_SAMPLE)
    for position, probe in enumerate(binding.probes):
        if (value := found[f"probe_{position}"]) is not None:
            raise probe.refusal(value)
    _check_amounts(binding, found)
    if binding.command != "update":
        _require_labels(binding, found)
        if spec.weight and any(feature.smoothing == "auto" for feature in spec.features):
            _check_total_weight(binding)
    if "folds" in found:
        _check_folds(binding, found)
    if binding.command == "tune" and found.get("not_binary", "not asked") is None:
        binding.labels = [1]  # a target of 0s and 1s needs no sums of squares
    binding.summary.rows, binding.summary.training_rows = int(found["input_rows"]), int(found["training_rows"])


def _scan(binding: Binding, fold_sample: int) -> dict[str, Any]:
    probes = [{"condition": probe.condition, "value": probe.value} for probe in binding.probes]
    ask_binary = binding.command == "tune" and not binding.labels
    query = binding.plan(probes=probes, fold_sample=fold_sample, ask_binary=ask_binary)
    return binding.source.figures(render("findings", query))


def _check_amounts(binding: Binding, found: dict[str, Any]) -> None:
    spec = binding.spec
    for name in ("weight", "trials"):
        if (bad := found.get(f"bad_{name}")) is not None:
            raise Error(f"{shown(getattr(spec, name).name)} holds {bad:g}; it must be finite and not negative", name)
    if (bad := found.get("bad_successes")) is not None:
        raise Error(f"a row has {bad:g} successes, which is not between 0 and its trials", "target")
    for feature in spec.features:
        if METHODS[feature.method].binary and (bad := found.get("not_binary")) is not None:
            problem = (
                f"method {feature.method} needs a target of 0s and 1s, and {shown(spec.target.name)} holds {bad:g}"
            )
            raise Error(f"{problem}; set positive to the value that counts as 1, or use method mean", "target")


def _check_folds(binding: Binding, found: dict[str, Any]) -> None:
    spec, folds = binding.spec, found["folds"]
    if folds > limits.FOLDS:
        problem = f"{folds} different values are past the limit of {limits.FOLDS} folds"
        raise Error(f"{problem}: so many act as leave-one-out, which leaks; use the column as key instead", "fold")
    if folds < 2 and not spec.fold and found["training_rows"] > _FOLD_SAMPLE:
        folds = _scan(binding, 0)["folds"]
    if folds < 2:
        problem = f"all {found['training_rows']} training rows fall in one fold, so none of them sees any other"
        if spec.fold:
            raise Error(f"{problem}; give them at least two values", "fold")
        if spec.key:
            raise Error(f"{problem}; choose a key with more values or another seed, or give a fold column", "key")
        raise Error(f"{problem}; give more rows, or use holdout loo", binding.source.title)


def _require_labels(binding: Binding, found: dict[str, Any]) -> None:
    spec, source = binding.spec, binding.source
    if not found["input_rows"]:
        raise Error("no training rows: it has no rows at all", source.title)
    if not found["training_rows"]:
        needs = [f"a value in {shown(spec.target.name)}", *_training_needs(binding)]
        raise Error(
            f"no training rows among its {found['input_rows']}: a row needs {', and '.join(needs)}", source.title
        )
    if found.get("known_rows") == 0 and binding.command in ("mapping", "fit", "train"):
        when = "before as_of" + " and within the window" * spec.forgets if spec.as_of and not spec.step else "ever"
        raise Error(f"no training rows: no label is known {when}", source.title)
    for position, label in enumerate(spec.labels, 1):
        if not found[f"label_rows_{position}"]:
            target = binding.roles["target"]
            seen = listed(sorted(source.some(target, f"{target} IS NOT NULL", 13, distinct=True), key=str))
            problem = f"{shown(label)} matches no training row; {shown(spec.target.name)} holds {seen}"
            if needs := _training_needs(binding):
                problem += f", and to train a row also needs {', and '.join(needs)}"
            raise Error(problem, "classes" if spec.classes else "positive")


def _training_needs(binding: Binding) -> list[str]:
    """What a row needs to train, besides a label."""
    where = binding.spec.train_where
    needs = [f"{name} above zero" for name in ("weight", "trials") if name in binding.roles]
    return [*needs, f"to pass train_where {shown(where.expr)}"] if where else needs


def count_categories(binding: Binding) -> float:
    """Note each feature's number of categories in the summary. Returns the training rows' total weight."""
    rows = sorted(binding.source.rows(render("categories", binding.plan())))
    binding.summary.categories = {binding.spec.features[position].name: int(count) for position, count, _ in rows}
    return float(rows[0][2] or 0)


def _check_total_weight(binding: Binding) -> None:
    total = count_categories(binding)
    for feature in binding.spec.features:
        categories = binding.summary.categories[feature.name]
        if feature.smoothing == "auto" and total < categories:
            problem = f"smoothing auto reads weights as counts of rows, but they add up to {total:g}"
            raise Error(f"{problem}, less than the {categories} categories; scale them up", feature.place)


def note_no_signal(binding: Binding) -> None:
    """Name in the summary the features that `smoothing: auto` gives only the prior, over all training rows."""
    for feature in binding.spec.features:
        if feature.smoothing == "auto":
            query = binding.plan(feature)
            for position, column in enumerate(query["columns"]):
                column["name"] = f"key{position}"
            names = [f"value{position}" for position, _ in enumerate(query["features"][0]["outputs"])]
            query["features"][0]["outputs"] = names
            found = ", ".join(f"MAX(m.{name}_smoothing)" for name in names)
            [smoothings] = binding.source.rows(f"SELECT {found} FROM ({render('mapping', query)}\n) AS m")
            if set(smoothings) == {None}:
                binding.summary.only_prior.append(feature.name)
