"""An expression in DuckDB's SQL, written in another dialect with the same meaning.

`forms` holds how the dialects differ. `numbers`, `strings` and `times` hold the rules that choose among those forms,
and `writer` applies them, after `rewrites`. What no rule covers is left to sqlglot.
"""

from sqlte.sql.translation import numbers, strings, times
from sqlte.sql.translation.writer import Rule

RULES: dict[str, list[Rule]] = {}
for module in (times, strings, numbers):
    for name, rule in module.RULES.items():
        RULES.setdefault(name, []).append(rule)
