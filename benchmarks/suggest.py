"""`suggest` beside CatBoost. It needs the extra `bench`."""

import time

import numpy as np
import pandas as pd

import sqlte
from benchmarks import data, timing
from benchmarks import suggest_data as sets

_TRAINING = {"target": "y", "train_where": "part = 'train'"}
_TIMED_SETS = ("flights", "movielens", "hotel_rates")


def suggested(task):
    return sqlte.suggest(task.rows, columns=task.categories, **_TRAINING).encode(task.rows).run()


def quality():
    """Test losses, as means over three splits. They do not depend on the machine."""
    for name in sets.SETS:
        losses = []
        for seed in range(3):
            task = sets.shuffled(name, seed)
            singles = sqlte.Encoder(features=task.categories, smoothing="auto", **_TRAINING).encode(task.rows).run()
            boosted = [sets.lightgbm_loss(task, encoded) for encoded in (singles, suggested(task))]
            losses.append([task.constant(), sets.catboost_loss(task), *boosted])
        constant, catboost, alone, ours = np.array(losses).T
        ratios = (constant - ours) / (constant - catboost)
        yield {
            "Data": name,
            "Constant": f"{constant.mean():.4g}",
            "Single columns": f"{alone.mean():.4g}",
            "CatBoost": f"{catboost.mean():.4g}",
            "suggest": f"{ours.mean():.4g}",
            "Gain over CatBoost's": f"{ratios.mean():.3f}x ({ratios.min():.3f} to {ratios.max():.3f})",
        }


def in_time():
    """The features are chosen on the training months. Later rows then see every label that is known by their time."""
    task = sets.flights_in_time()
    timed = {"time": "departs", "known_at": "lands"}
    chosen = sqlte.suggest(task.rows, columns=task.categories, **_TRAINING, **timed)
    settings = {name: value for name, value in chosen.settings.items() if name != "train_where"}
    yield {"Features": "none: a constant", "Log loss": f"{task.constant():.4f}"}
    for name, encoder in {
        "each column, all of history": sqlte.Encoder("y", task.categories, **timed),
        "each column, half-lives of 2h and 5d": sqlte.Encoder("y", task.categories, half_life=["2h", "5d"], **timed),
        "suggest": sqlte.Encoder(**settings),
    }.items():
        yield {"Features": name, "Log loss": f"{sets.lightgbm_loss(task, encoder.encode(task.rows).run()):.4f}"}


def speed():
    for name in _TIMED_SETS:
        task = sets.shuffled(name, 0)
        ours = timing.seconds(lambda task=task: suggested(task))
        start = time.perf_counter()
        sets.catboost_fit(task)
        yield timing.within(f"choose and encode, {name}", ours, "CatBoost's fit", time.perf_counter() - start)
    for rows, columns in ((1_000_000, 20), (100_000, 300)):
        frame = with_effects(rows, columns)
        encode = timing.seconds(sqlte.Encoder("y", list(frame.columns[:-1])).encode(frame).run)
        ours = timing.seconds(lambda frame=frame: sqlte.suggest(frame, "y"))
        yield timing.within(f"{timing.count(rows)} rows, {columns} columns", ours, "one encode", encode)


def with_effects(rows, columns):
    """Zipf text columns of 5 to 50,000 levels. Every second one of the first 20 matters, and so do three pairs."""
    rng = np.random.default_rng(3)
    levels = [(5, 50, 500, 5_000, 50_000)[position % 5] for position in range(columns)]
    codes = [data.zipf_codes(rng, rows, count) for count in levels]
    logit = sum(rng.normal(0, 0.3, levels[i])[codes[i]] for i in range(0, 20, 2))
    logit += sum(rng.normal(0, 0.4, (levels[i], levels[j]))[codes[i], codes[j]] for i, j in ((0, 1), (5, 7), (6, 11)))
    frame = pd.DataFrame({f"c{position}": data.as_text(each) for position, each in enumerate(codes)})
    return frame.assign(y=(rng.random(rows) < 1 / (1 + np.exp(-logit))).astype(float))
