"""Every generated file in the repository. `make generate` writes them, and test_generated.py fails if one drifts."""

import re
from pathlib import Path

import sqlte
from sqlte.dbt import package
from sqlte.spec.table import CONFLICTS, METHODS, SETTINGS, TOP_LEVEL, TRAITS
from sqlte.sql.dialects import DIALECTS

ROOT = Path(__file__).parents[1]


def golden_queries(dialect):
    """Between them these use every primitive, function and frame that the dialect is given."""
    clicks = sqlte.Encoder(
        "clicked", ["zip", ["zip", "device"]], key="id", key_type="integer" if dialect == "sqlite" else "text"
    )
    nested = {"columns": "zip", "parents": ["city"]}
    churn = sqlte.Encoder("status", [{"columns": "zip", "method": "woe"}], positive="résilié", holdout="loo")
    recent = sqlte.Encoder("clicked", [nested], time="shown_at", known_at="closed_at", delay="1h", window="90d")
    auto = sqlte.Encoder(
        "spend", ["zip"], smoothing="auto", weight="w", key="id", key_type="integer", train_where="month <= 9"
    )
    fading = sqlte.Encoder("spend", ["zip"], method=["count", "std"], time="day", delay="1d", half_life="5d", step="1d")
    store = auto.store("model")
    return {
        "mapping": clicks.mapping("events", "zip").sql(dialect),
        "encode, into a table": clicks.encode("analytics.events").sql(dialect, into="encoded"),
        "woe, leave-one-out": churn.encode("events").sql(dialect),
        "time, window, parents": recent.encode("events").sql(dialect),
        "point-in-time, half-life": fading.apply("spine", "events").sql(dialect),
        "tune": auto.tune("events", [0, 2.5]).sql(dialect),
        "update": store.update("new_events", "day 2").sql(dialect).rstrip(";"),
        "apply": store.apply("new_events").sql(dialect),
    }


def _support_table():
    lines = ["| Dialect | Executed on | dbt adapter |", "|---|---|---|"]
    for d in DIALECTS.values():
        lines.append(f"| `{d.name}` | {d.executed_on or '**not executed**'} | {', '.join(d.adapters)} |")
    return "\n".join(lines)


def _settings_table():
    lines = ["| Setting | Default | Meaning |", "|---|---|---|"]
    for name in TOP_LEVEL + tuple(name for name in SETTINGS if name not in TOP_LEVEL):
        setting = SETTINGS[name]
        notes = [setting.help]
        notes += ["One of " + ", ".join(f"`{each}`" for each in setting.choices) + "."] * bool(setting.choices)
        notes += ["Only in a feature." if not setting.top else "A feature may have its own."] * setting.feature
        notes += ["May be a list."] * setting.listed
        lines.append(f"| `{name}` | {'' if setting.default is None else f'`{setting.default}`'} | {' '.join(notes)} |")
    return "\n".join(lines)


def _methods_table():
    lines = ["| `method` | Name | Default `smoothing` | Cannot be used with |", "|---|---|---|---|"]
    for name, method in METHODS.items():
        refused = ", ".join(TRAITS[trait][1] for trait in method.refuses)
        lines.append(f"| `{name}` | `zip_{method.suffix}` | {method.smoothing or ''} | {refused} |")
    pairs = "; ".join(f"{TRAITS[first][1]} with {TRAITS[second][1]}" for first, second, _ in CONFLICTS)
    return "\n".join(lines) + f"\n\nNo method takes {pairs}."


def _with_blocks(path, **blocks):
    text = (ROOT / path).read_text()
    for name, content in blocks.items():
        pattern = rf"(?<=<!-- generated: {name} -->\n).*?(?=<!-- end -->)"
        text = re.sub(pattern, lambda _, content=content: content + "\n", text, count=1, flags=re.DOTALL)
    return text


def files():
    found = {f"templates/{path}": content for path, content in package.generated().items()}
    for dialect in DIALECTS:
        queries = golden_queries(dialect).items()
        found[f"tests/golden/{dialect}.sql"] = "\n".join(f"-- {name}\n{sql};\n" for name, sql in queries)
    found["docs/warehouses.md"] = _with_blocks("docs/warehouses.md", support=_support_table())
    found["docs/settings.md"] = _with_blocks("docs/settings.md", settings=_settings_table(), methods=_methods_table())
    found["README.md"] = _with_blocks("README.md", mapping=f"```sql\n{golden_queries('duckdb')['mapping']}\n```")
    return found


if __name__ == "__main__":
    for path, content in files().items():
        (ROOT / path).parent.mkdir(exist_ok=True)
        (ROOT / path).write_text(content)
