"""Timing, and the rows of the tables."""

import gc
import time


def seconds(work, budget=2.0):
    """The best of up to 30 runs: as many as start within the budget."""
    gc.collect()
    times = []
    while len(times) < 30 and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(value):
    return f"{value:.3g} s" if value >= 1 else f"{value * 1e3:.3g} ms" if value >= 1e-3 else f"{value * 1e6:.3g} µs"


def count(rows):
    return f"{rows // 10**6}M" if rows >= 10**6 else f"{rows // 1000}k"


def faster(case, ours, peer, theirs):
    return row(case, duration(ours), f"{peer}: {duration(theirs)}", f"{theirs / ours:.3g}x the speed")


def within(case, ours, peer, theirs):
    return row(case, duration(ours), f"{peer}: {duration(theirs)}", f"{ours / theirs:.3g}x the time")


def alone(case, ours):
    return row(case, duration(ours))


def row(case, ours, peer="", ratio=""):
    return {"Case": case, "sqlte": ours, "Beside": peer, "Ratio": ratio}
