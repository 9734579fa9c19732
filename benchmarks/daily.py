"""A day's run of a store on PostgreSQL, beside a rebuild from all history."""

import math

import sqlte
from benchmarks.timing import faster, seconds
from tests.support import servers

DAYS, ROWS_A_DAY = 365, 3000
SETTINGS = {
    "target": "y",
    "time": "happened_at",
    "delay": "1d",
    "step": "1d",
    "features": [{"columns": "shop", "window": ["7d", "all"]}, {"columns": "country", "half_life": "5d"}],
}
EVENTS = f"""
    CREATE TABLE events AS
    SELECT
      i AS id,
      i / {ROWS_A_DAY} AS day,
      TIMESTAMP '2024-01-01' + i * INTERVAL '1 day' / {ROWS_A_DAY} AS happened_at,
      'shop ' || FLOOR(200 * POWER(RANDOM(), 2)) AS shop,
      'country ' || FLOOR(20 * RANDOM()) AS country,
      CAST(RANDOM() < 0.2 AS INTEGER) AS y
    FROM GENERATE_SERIES(0, {(DAYS + 1) * ROWS_A_DAY - 1}) AS i"""


def daily():
    encoder = sqlte.Encoder(**SETTINGS)
    store = encoder.store("model")
    history, today = ({"query": f"SELECT * FROM events WHERE day {sign} {DAYS}"} for sign in "<=")
    with servers.started("postgres") as connection:
        connection.execute(f"SELECT SETSEED(0); {EVENTS}; CREATE INDEX ON events (day)")
        store.fit(history).run(connection)
        connection.execute("VACUUM ANALYZE")

        def one_day():
            store.update(today, "today", replace=True).run(connection)
            store.apply(today).create(connection, "served", replace=True)

        ours = seconds(one_day, budget=10)
        rebuild = seconds(lambda: encoder.encode("events").create(connection, "rebuilt", replace=True), budget=10)
        total = "SELECT SUM(id % 7 * (shop_te + shop_te_7d + country_te_hl5d)) FROM {} WHERE day = " + str(DAYS)
        totals = [connection.execute(total.format(table)).fetchone()[0] for table in ("served", "rebuilt")]
        assert math.isclose(*totals, rel_tol=1e-9), totals
    case = f"PostgreSQL, a year of {ROWS_A_DAY:,} rows a day: `update` and `apply` for one more"
    yield faster(case, ours, "`encode` of all", rebuild)
