"""Peak memory, the first run's compilation, and the command's time. Linux only."""

import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from timing import fastest, heading, show, synthetic

import dtree_rules as dt

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"


def kilobytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def extra_memory(classes, depth, kind):
    """As a multiple of the float64 table."""
    x, y = synthetic(1_000_000, classes)
    data = pd.DataFrame(x) if kind == "frame" else x
    dt.grow(data[:100], y[:100])
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = kilobytes("VmRSS")
    dt.grow(data, y, max_depth=depth)
    return (kilobytes("VmHWM") - before) * 1024 / x.nbytes


def command(cache, *arguments):
    line = [sys.executable, "-m", "dtree_rules", *arguments]
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run(line, env=environment, cwd=cache, capture_output=True, check=True)


if __name__ == "__main__":
    heading("classes", "depth", "data", "peak extra memory")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for case in product((2, 7, 0), (8, None), ("array", "frame")):
            show(*case, pool.submit(extra_memory, *case).result())

    heading("command", "seconds, first run", "later")
    for method in ("cart", "auto", "rules"):
        with TemporaryDirectory() as cache:
            learn = ["learn", PENGUINS, "-t", "species", "--method", method, "-o", "m.json"]
            job = partial(command, cache, *learn)
            show(f"learn --method {method}", fastest(job, most=1)[0], fastest(job)[0])
            if method == "rules":
                for line in (["compile", "m.json", "-o", "m.py"], ["predict", "m.json", PENGUINS]):
                    show(line[0], "", fastest(partial(command, cache, *line))[0])
