"""What an expert writes in Polars, with m = 10. It imports nothing else, so a script can use it too."""

import polars as pl


def out_of_fold(frame, features):
    """Out-of-fold with windows. Folds go round the rows; there is no hash, and NULL targets are not handled."""

    def others(aggregate, *keys):
        return (aggregate.over(*keys) if keys else aggregate) - aggregate.over(*keys, "fold")

    total, size = pl.col("y").sum(), pl.len()
    folded = frame.lazy().with_columns(fold=pl.int_range(pl.len()) % 5).with_columns(mu=others(total) / others(size))
    encoded = [((others(total, c) + 10 * pl.col("mu")) / (others(size, c) + 10)).alias(f"{c}_te") for c in features]
    return folded.with_columns(encoded).collect()


def left_out(frame, features):
    y = pl.col("y")
    encoded = [((y.sum().over(c) - y + 10 * pl.col("mu")) / (pl.len().over(c) + 9)).alias(f"{c}_te") for c in features]
    return frame.lazy().with_columns(mu=(y.sum() - y) / (pl.len() - 1)).with_columns(encoded).collect()


def mappings(frame, features):
    """The prior, and each feature's table of values, in no order."""
    y, mu = pl.col("y"), frame["y"].mean()
    value = (y.sum() + 10 * mu) / (y.count() + 10)
    return mu, pl.collect_all([frame.lazy().group_by(c).agg(value.alias(f"{c}_te")) for c in features])


def scored(frame, mu, tables):
    rows = frame.lazy()
    for table in tables:
        c, value = table.columns
        rows = rows.join(table.lazy(), on=c, how="left", maintain_order="left").with_columns(
            pl.col(value).fill_null(mu)
        )
    return rows.collect()


def in_time(frame, features, delay):
    """Running sums and as-of joins, for rows that are sorted by time."""
    labels = frame.lazy().with_columns(known=pl.col("t") + delay, one=pl.lit(1.0))
    options = {"left_on": "t", "right_on": "known", "allow_exact_matches": False, "check_sortedness": False}
    mean = labels.select("known", mu=pl.col("y").cum_sum() / pl.col("one").cum_sum())
    rows = frame.lazy().join_asof(mean, **options).drop("known")
    for c in features:
        sums = labels.select(c, "known", s=pl.col("y").cum_sum().over(c), n=pl.col("one").cum_sum().over(c))
        value = (pl.col("s").fill_null(0) + 10 * pl.col("mu")) / (pl.col("n").fill_null(0) + 10)
        rows = rows.join_asof(sums, by=c, **options).with_columns(value.alias(f"{c}_te")).drop("known", "s", "n")
    return rows.collect()
