"""What people write without sqlte. All use m = 10; the SQL reads a table with the columns y, fold and t."""

import numpy as np
from sklearn.preprocessing import TargetEncoder


def scikit_learn(frame, features, m=10.0):
    return TargetEncoder(smooth=m).fit_transform(frame[features], frame["y"])


def scikit_learn_grid(frame, features, grid):
    y = frame[["y"]].to_numpy()
    for m in grid:
        chance = scikit_learn(frame, features, float(m)).clip(1e-4, 1 - 1e-4)
        np.log(np.where(y == 1, chance, 1 - chance)).mean(axis=0)


def _joined_back(table, features, steps, value, extra=""):
    outputs = ", ".join(f"{value.format(c=c)} AS {c}_te" for c in features)
    joins = " ".join(f"LEFT JOIN by_{c} ON by_{c}.category = t.{c} AND by_{c}.fold = t.fold" for c in features)
    return f"WITH {', '.join(steps)} SELECT t.*, {outputs} FROM {table} AS t {extra} {joins}"


def textbook(table, features):
    """Each row is paired with the folds that it is not in, grouped, and joined back."""
    others = f"FROM {table} AS t JOIN folds AS f ON t.fold <> f.fold"
    steps = [
        "folds AS (" + " UNION ALL ".join(f"SELECT {fold} AS fold" for fold in range(5)) + ")",
        f"priors AS (SELECT f.fold AS fold, AVG(t.y) AS mu {others} GROUP BY f.fold)",
        *(
            f"by_{c} AS (SELECT t.{c} AS category, f.fold AS fold, SUM(t.y) AS s, COUNT(t.y) AS n {others}"
            " GROUP BY 1, 2)"
            for c in features
        ),
    ]
    value = "(COALESCE(by_{c}.s, 0) + 10 * p.mu) / (COALESCE(by_{c}.n, 0) + 10)"
    return _joined_back(table, features, steps, value, "JOIN priors AS p ON p.fold = t.fold")


def floor(table, features):
    """The least that any out-of-fold query must do: group by category and fold, and join back."""
    steps = [f"by_{c} AS (SELECT {c} AS category, fold, SUM(y) AS s FROM {table} GROUP BY {c}, fold)" for c in features]
    return _joined_back(table, features, steps, "by_{c}.s")


def as_of_joins(table, features, delay):
    """Point-in-time as an expert writes it for DuckDB: running sums at the times that labels arrive, and ASOF JOINs."""

    def running(*keys):
        window = f"OVER ({'PARTITION BY ' + keys[0] if keys else ''} ORDER BY known ROWS UNBOUNDED PRECEDING)"
        sums = f"SUM(SUM(y)) {window} AS s, SUM(COUNT(y)::DOUBLE) {window} AS n"
        grouped = ", ".join([*keys, "known"])
        return f"(SELECT {grouped}, {sums} FROM labels GROUP BY {grouped})"

    outputs = [f"(COALESCE(by_{c}.s, 0) + 10 * p.s / p.n) / (COALESCE(by_{c}.n, 0) + 10) AS {c}_te" for c in features]
    joins = [f"ASOF LEFT JOIN {running(c)} AS by_{c} ON by_{c}.{c} = e.{c} AND by_{c}.known < e.t" for c in features]
    return (
        f"WITH labels AS (SELECT *, t + {delay} AS known FROM {table}) SELECT e.*, {', '.join(outputs)}"
        f" FROM {table} AS e ASOF LEFT JOIN {running()} AS p ON p.known < e.t {' '.join(joins)}"
    )
