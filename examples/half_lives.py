"""Will a flight be late? Recent history tells most. A flight sees only those that had landed when it was due to leave.

Boosted trees are trained on January to August, and scored on October to December.

python examples/flights.py out/flights.csv && python examples/half_lives.py out/flights.csv
"""

import sys

import duckdb
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

import sqlte

COLUMNS = ["carrier", "tailnum", "origin", "dest", "flight", "hour"]
FLIGHTS = """
    SELECT
      carrier, tailnum, origin, dest, flight, hour, distance, month,
      CAST(arr_delay > 15 AS INTEGER) AS late,
      make_timestamp(year, month, day, hour, minute, 0) AS departs_at,
      departs_at + to_minutes(dep_delay + air_time + 25) AS lands_at
    FROM read_csv(?, nullstr = 'NA')
    WHERE arr_delay IS NOT NULL
"""
TREES = {"learning_rate": 0.05, "max_leaf_nodes": 15, "min_samples_leaf": 50, "max_features": 0.5}


def held_out_loss(path: str, half_lives: list[str]) -> float:
    features = [{"columns": column, "half_life": half_lives} for column in COLUMNS]
    encoder = sqlte.Encoder("late", features, time="departs_at", known_at="lands_at")
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE flights AS {FLIGHTS}", [path])
        rows = connection.sql(encoder.encode("flights").sql("duckdb")).order("ALL").df()

    x, late, month = rows[["distance", "hour", *encoder.spec.outputs()]], rows["late"], rows["month"]
    model = HistGradientBoostingClassifier(
        max_iter=200, l2_regularization=10, early_stopping=False, random_state=0, **TREES
    )
    model.fit(x[month < 9], late[month < 9])
    return log_loss(late[month > 9], model.predict_proba(x[month > 9]))


if __name__ == "__main__":
    for half_lives in (["all"], ["all", "2h", "5d"]):
        print(f"half-lives {', '.join(half_lives):<14}log loss {held_out_loss(sys.argv[1], half_lives):.4f}")
