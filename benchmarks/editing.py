"""Reading rules back, tidying thresholds, and verifying a large ensemble. In CPU seconds."""

import logging
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xgboost
from timing import heading, show

import dtree_rules as dt
from dtree_rules.analysis.verify import boundary_rows


def timed(title, job, note=str):
    start = time.process_time()
    result = job()
    show(title, time.process_time() - start, note(result))
    return result


logging.disable(logging.WARNING)
random = np.random.default_rng(0)
table = random.random((30_000, 12))
score = table[:, 0] + table[:, 1] * table[:, 2] + 0.6 * random.random(len(table))
heading("job", "seconds", "result")

tree = dt.grow(table, score > 1)
text = timed("to_text", lambda: dt.to_text(tree), lambda text: f"{len(text):,} characters")
timed("from_text", lambda: dt.from_text(text))
on_top = text.replace("   1. if", "if 5 > 0.5 and 7 <= 0.001 then True\n   1. if")
timed("from_text, with a rule added on top", lambda: dt.from_text(on_top))

source = xgboost.XGBRegressor(n_estimators=500, max_depth=8, n_jobs=1).fit(table, score)
boosted = dt.convert(source)
leaves = sum(map(dt.leaf_count, boosted.trees))
timed(f"rows for {leaves:,} leaves", lambda: sum(1 for _ in boundary_rows(boosted)), "{:,}".format)
timed("verify against XGBoost", lambda: dt.verify(boosted, source))
timed("tidy on 30,000 rows", lambda: dt.tidy(boosted, table))
with TemporaryDirectory() as folder:
    path = Path(folder) / "rules.py"
    path.write_text(dt.to_python(boosted))
    timed("verify against Python", lambda: dt.verify(boosted, path))
