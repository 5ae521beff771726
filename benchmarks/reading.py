"""Whole commands, from a file to a written result, beside pandas and scikit-learn.

Each job is a new process, so the times include imports, and the memory is the process's peak.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from timing import fastest, heading, one_hot, shared, show

import dtree_rules as dt

PEER = """
import sys
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text

table = pd.read_csv(sys.argv[1]).drop(columns=sys.argv[3:])
target = table.pop(sys.argv[2])
table = pd.get_dummies(table)
tree = DecisionTreeClassifier(max_depth=8, random_state=0).fit(table, target)
with open("peer.txt", "w") as file:
    file.write(export_text(tree, feature_names=list(table)))
"""
# A child's peak starts at its parent's, so a small process stands between.
MEASURE = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024)
sys.exit(bool(status))
"""
COMMAND = ["-m", "dtree_rules"]
CART = ["--target", "churn", "--method", "cart", "--max-depth", "8", "-o", "rules.txt"]


def mixed(rows, groups=1, categories=30):
    """A target, and 19 columns a group: 8 of decimals, 4 of integers, 6 of words, 1 of flags."""
    random, columns = np.random.default_rng(0), {}
    for i in range(8 * groups):
        columns[f"measure{i}"] = random.normal(50, 15, rows).round(i % 4 + 1)
    for i in range(4 * groups):
        columns[f"count{i}"] = random.integers(0, 10 ** (i % 4 + 1), rows)
    for i, size in enumerate([3, 5, 8, 12, 20, categories] * groups):
        columns[f"kind{i}"] = "type " + pl.Series(random.integers(0, size, rows)).cast(str)
    for i in range(groups):
        columns[f"flag{i}"] = random.random(rows) < 0.3
    columns["measure2"][random.random(rows) < 0.05] = np.nan
    risk = columns["measure0"] / 15 + (columns["measure1"] > 55) * columns["count1"] / 50
    risk += (columns["kind1"] == "type 2").to_numpy() + random.normal(size=rows) + columns["flag0"]
    columns["churn"] = np.where(risk > 4.3, "yes", "no")
    path = f"{rows}-{groups}-{categories}.csv"
    pl.DataFrame(columns, nan_to_null=True).write_csv(path)
    return path


def run(*arguments, repeats=1):
    """The seconds, CPU seconds and peak megabytes of the quickest run."""
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, "-S", "-c", MEASURE, sys.executable, *arguments]
        cpu, peak = subprocess.run(command, capture_output=True, check=True).stdout.split()
        results.append((time.perf_counter() - start, float(cpu), int(peak)))
    return min(results)


def compare(title, peer, **ours):
    heading(title, "seconds", "CPU seconds", "peak MB", "times faster")
    for name, result in {"pandas and scikit-learn": peer, **ours}.items():
        show(name.replace("_", " "), *result, peer[0] / result[0])


def small_table():
    titanic = shared("titanic.csv")
    compare(
        "titanic.csv",
        run("-c", PEER, titanic, "Survived", "PassengerId", "Name", "Ticket", "Cabin", repeats=3),
        learn=run(*COMMAND, "learn", titanic, "--target", "Survived", repeats=4),
    )


def large_table(path):
    compare(
        "a million rows",
        run("-c", PEER, path, "churn"),
        learn=run(*COMMAND, "learn", path, *CART, "-o", "model.json", repeats=3),
        with_no_estimate=run(*COMMAND, "learn", path, *CART, "--no-estimate", repeats=3),
    )


def without_imports(path):
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier, export_text

    def peer():
        table = pd.read_csv(path)
        target = table.pop("churn")
        return export_text(DecisionTreeClassifier(max_depth=8).fit(one_hot(table), target))

    theirs, _ = fastest(peer)
    ours, _ = fastest(lambda: dt.to_text(dt.cart(path, "churn", max_depth=8)), seconds=6)
    heading("the same in a running program", "seconds", "times faster")
    show("pandas and scikit-learn", theirs, 1.0)
    show("cart and to_text", ours, theirs / ours)


def scaling():
    heading("tenfold", "times the seconds", "times the CPU seconds", "times the memory")
    idle = run(*COMMAND, "learn", mixed(100), *CART, repeats=2)
    show("(start-up, which is subtracted)", f"{idle[0]:.2f} s", f"{idle[1]:.2f} s", f"{idle[2]} MB")
    for name, small, large in [
        ("rows, from 200,000", (200_000,), (2_000_000,)),
        ("columns, from 191", (5_000, 10), (5_000, 100)),
        ("categories, from 5,000", (300_000, 1, 5_000), (300_000, 1, 50_000)),
    ]:
        before = run(*COMMAND, "learn", mixed(*small), *CART, repeats=2)
        after = run(*COMMAND, "learn", mixed(*large), *CART)
        show(name, *((after[i] - idle[i]) / (before[i] - idle[i]) for i in range(3)))


def streaming(path):
    header, _, body = Path(path).read_bytes().partition(b"\n")
    with Path("long.csv").open("wb") as file:
        file.writelines([header + b"\n", *[body] * 5])
    heading("predict", "file MB", "seconds", "CPU seconds", "peak MB")
    for file, out in [(path, "out.csv"), (path, "out.parquet"), ("long.csv", "out.csv")]:
        size = Path(file).stat().st_size // 10**6
        show(f"to {out}", size, *run(*COMMAND, "predict", "model.json", file, "-o", out))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        million = mixed(1_000_000)
        small_table()
        large_table(million)
        without_imports(million)
        scaling()
        streaming(million)
