"""dbt models in plain SQL, and their schema.yml."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from sqlte.encoder import Encoder
from sqlte.errors import Error, shown
from sqlte.spec import Feature, Spec, values
from sqlte.spec.file import to_yaml
from sqlte.spec.table import METHODS
from sqlte.sql import dialects, guards, plan, stages, text
from sqlte.sql.macros import macros
from sqlte.sql.render import check_mapping, render

# Settings cannot hold NUL, so these mark the places of ref() and source() without risk.
_INPUT, _SCORED, _STAGE = "\0input\0", "\0scored\0", "\0stage {0}\0"
_RECOMPUTED = ("mean", "woe")  # the methods that the package's test knows
_LONGEST_NAME = 63  # of a model, on PostgreSQL


@dataclass(frozen=True)
class Project:
    """What the `dbt:` block of a spec says."""

    ref: str | None = None
    source: str | None = None
    dialect: str = "duckdb"
    name: str = ""
    score: str | None = None
    staged: bool = False
    package_tests: bool = False

    @classmethod
    def parse(cls, block: Any, flags: Mapping[str, Any]) -> "Project":
        if not isinstance(block or {}, dict):
            raise Error(f"expected settings such as ref: events, got {shown(block)}", "dbt")
        given = {key: value for key, value in (block or {}).items() if value is not None}
        values.known_keys(given, [field.name for field in fields(cls)], "dbt")
        if {"ref", "source"} & set(flags):
            given = {key: value for key, value in given.items() if key not in ("ref", "source")}
        given |= flags
        if ("ref" in given) == ("source" in given):
            raise Error("name the input with --ref MODEL or --source SOURCE.TABLE, or under dbt: in the spec", "dbt")
        for key in given.keys() & {"ref", "source", "name", "score", "dialect"}:
            shape = r"[\w-]+\.[\w-]+" if key == "source" else r"[\w-]+"
            if not re.fullmatch(shape, values.text(given[key], f"dbt.{key}")):
                wanted = "SOURCE.TABLE" if key == "source" else "a name"
                raise Error(f"expected {wanted} of letters, digits, _ and -, got {shown(given[key])}", f"dbt.{key}")
        for key in given.keys() & {"staged", "package_tests"}:
            if not isinstance(given[key], bool):
                raise Error(f"expected true or false, got {shown(given[key])}", f"dbt.{key}")
        return cls(**{"name": str(given.get("ref") or given["source"].split(".")[1]), **given})

    @property
    def input(self) -> str:
        return f"ref('{self.ref}')" if self.ref else "source('{}', '{}')".format(*str(self.source).split("."))


def escaped(content: str) -> str:
    """Text that dbt's Jinja renders as itself. Outside an expression, it would also turn a CR into a newline."""
    return re.sub(r"\{(?=[{%#\r])|\r", lambda match: "{{ '\\r' }}" if match[0] == "\r" else "{{ '{' }}", content)


def files(encoder: Encoder, project: Project) -> dict[str, str]:
    """Each file's text by its name, without the line that marks it as generated."""
    spec, dialect = encoder.spec, dialects.find(project.dialect)
    models = _models(project, f"{project.name}_encoded", "encode", plan.unbound(spec, dialect, _INPUT, "encode"))
    described = [_encoded_schema(encoder, project)]
    if not spec.forgets or spec.as_of or spec.step:
        for position, feature in enumerate(spec.features, 1):
            name, single = f"{project.name}_{macros.slug(feature.name, position)}_mapping", plan.narrowed(spec, feature)
            check_mapping(single)
            models[name] = _model(project, render("mapping", plan.unbound(single, dialect, _INPUT, "mapping")))
            described.append(_mapping_schema(name, spec, feature, dialect.name))
    if project.score:
        guards.check_sides(spec, project.score == project.ref)
        name = f"{project.name}_scored"
        models |= _models(project, name, "apply", plan.between(spec, dialect, _SCORED, _INPUT))
        about = f"The rows of {project.score}, scored from the training rows of {project.ref or project.source}."
        described.append(
            {"name": name, "description": about, "columns": _outputs(spec, dialect.name, tested=not spec.time)}
        )
    schema = to_yaml({"version": 2, "models": described})
    return {f"{name}.sql": content for name, content in models.items()} | {"schema.yml": schema}


def _models(project: Project, name: str, macro: str, query: plan.Plan) -> dict[str, str]:
    """A query's model and, if the project is staged, the tables that it reads."""
    if not project.staged:
        return {name: _model(project, render(macro, query))}
    dialect = dialects.find(project.dialect)
    if "INDEX" in dialect.after_stage:
        raise Error(f"on {dialect.name} stages need indexes, which models do not get; remove it", "dbt.staged")
    tables, statement = stages.split(macro, query, _STAGE)
    names = {}
    for position, table in enumerate(tables, 1):
        telling = name + table.name.strip("\0").removeprefix("stage sqlte")
        names[table.name] = telling if len(telling) <= _LONGEST_NAME else f"{name}_{position}"
    models = {}
    for table in tables:
        config = "materialized='table'"
        if table.joined_by and dialect.after_stage:
            hook = dialect.after_stage.format(table="{{ this }}", columns=", ".join(table.joined_by))
            config += f", post_hook={hook!r}"
        sql = "\n".join(filter(None, [f"-- {table.comment}", table.steps, table.select]))
        models[names[table.name]] = f"{{{{ config({config}) }}}}\n{_model(project, sql, names)}"
    return models | {name: _model(project, statement, names)}


def _model(project: Project, sql: str, stage_names: Mapping[str, str] | None = None) -> str:
    dialect = dialects.find(project.dialect)
    guard = (
        f"{{% if target.type not in {list(dialect.adapters)} and var('sqlte_dialect', '') != '{dialect.name}' %}}\n"
        f"  {{{{ exceptions.raise_compiler_error('This is {dialect.name} SQL; run sqlte dbt with --dialect') }}}}\n"
        "{% endif -%}\n"
    )
    calls = {_INPUT: project.input, _SCORED: f"ref('{project.score}')"}
    calls |= {mark: f"ref('{name}')" for mark, name in (stage_names or {}).items()}
    content = escaped(sql)
    for mark, call in calls.items():
        content = content.replace(mark, f"{{{{ {call} }}}}")
    return f"{guard}{content}\n"


def _column(dialect: str, name: str, description: str, tests: list[str]) -> list[dict[str, Any]]:
    """dbt renders a column's name twice and quotes it without escaping, so one that would not survive is left out."""
    if re.search(r"[{}\"`\[\]\\'\r\n]|\(.*\)", name):
        return []
    column = {"name": text.folded(dialect, name), "quote": True, "description": escaped(description)}
    return [column | ({"data_tests": tests} if tests else {})]


def _outputs(spec: Spec, dialect: str, tested: bool) -> list[dict[str, Any]]:
    columns = []
    for feature in spec.features:
        key = " × ".join(column.expr or column.name for column in feature.columns)
        method = METHODS[feature.method]
        about = f"{method.title} of {spec.target.expr or spec.target.name} by {key}"
        about += "." if feature.smoothing is None else f", with smoothing {feature.smoothing}."
        about = about[0].upper() + about[1:]
        never_null = tested or method.empty is not None or feature.prior is not None
        for output in spec.outputs(feature):
            columns += _column(dialect, output, about, ["not_null"] * never_null)
    return columns


def _encoded_schema(encoder: Encoder, project: Project) -> dict[str, Any]:
    spec = encoder.spec
    sees = {"kfold": "the other folds", "loo": "the other rows", "time": "the labels known before its time"}
    about = f"Every row of {project.ref or project.source}, with target encodings from {sees[spec.holdout]}."
    model = {"name": f"{project.name}_encoded", "description": about}
    if not project.package_tests:
        return model | {"columns": _outputs(spec, project.dialect, tested=not spec.time)}
    arguments = _as_arguments(encoder.settings, project.dialect, "")
    tests = {"same_rows": {"input": project.input}, "valid_input": arguments, "in_range": arguments}
    if any(feature.method in _RECOMPUTED for feature in spec.features):
        tests["recomputed"] = arguments
    listed = [
        {f"sqlte.{test}": {"name": f"{model['name']}_{test}", "arguments": given}} for test, given in tests.items()
    ]
    return model | {"data_tests": listed, "columns": _outputs(spec, project.dialect, tested=False)}


def _as_arguments(value: Any, dialect: str, key: str) -> Any:
    """Settings for the package's tests, which take expressions in the warehouse's own SQL."""
    if isinstance(value, dict):
        return {name: _as_arguments(item, dialect, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_as_arguments(item, dialect, key) for item in value]
    if key in ("expr", "train_where"):
        value = plan.by_name(dialects.find(dialect))(values.expression(value, key))
    elif isinstance(value, int) and key in ("target", "features", "columns", "parents", "key", "fold", "time"):
        value = str(value)
    if isinstance(value, str) and re.search(r"[{}\r]|^\s*\w+\s*\(.*\)\s*$|\n$", value):
        # dbt would run it. As an expression of escapes it comes out as the text that it is.
        return '{{ "' + "".join(c if c.isalnum() or c == " " else f"\\U{ord(c):08x}" for c in value) + '" }}'
    return value


def _mapping_schema(name: str, spec: Spec, feature: Feature, dialect: str) -> dict[str, Any]:
    columns = []
    for column in feature.key:
        columns += _column(dialect, column.name, "The category; NULL is one too.", ["unique"] * (len(feature.key) == 1))
    columns += _column(dialect, "n", "The category's training rows, weighted.", ["not_null"])
    for output in spec.outputs(feature):
        columns += _column(dialect, output, "The category's value.", ["not_null"])
        columns += _column(dialect, f"{output}_prior", "The value for any other category.", ["not_null"])
    about = f"{feature.name} for each category, from all training rows. For new rows only: on those it would leak."
    return {"name": name, "description": escaped(about), "columns": columns}
