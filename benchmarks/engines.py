"""Growing on DuckDB and Spark. Arguments: sections to run. `parquet` writes 4 GB. Linux only."""

import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import duckdb

import dtree_rules as dt

ROWS_A_FILE = 1_000_000


def write_parquet(folder, files, **options):
    """16 floats, two small integers and two categories. One value in 20 of x1 is missing."""
    floats = ", ".join(f"(random() + random() - 1)::FLOAT AS x{i}" for i in range(16))
    rule = "x0 * x1 + sin(3 * x2) + x3 * (c0 = 'k3')::INT + n0 / 40 + random() - random() > 0.5"
    for number in files:
        duckdb.sql(f"SELECT setseed({number / 1000})").fetchall()
        duckdb.sql(f"""
            SELECT * REPLACE (if(random() < 0.05, NULL, x1) AS x1), ({rule})::INT AS y FROM (
                SELECT {floats}, (random() * 50)::INT AS n0, (random() * 5)::INT AS n1,
                    'k' || (random() * 7)::INT AS c0, 'k' || (random() * 40)::INT AS c1
                FROM range({ROWS_A_FILE}))
        """).write_parquet(f"{folder}/{number}.parquet", **options)


def in_a_new_process(folder, learner, options):
    """Seconds, peak megabytes of the whole process, and leaves."""
    logging.disable()
    dt.grow(duckdb.sql("SELECT range AS x, range % 2 AS y FROM range(9)"), "y")
    start = perf_counter()
    leaves = dt.leaf_count(getattr(dt, learner)(folder, "y", **options))
    status = Path("/proc/self/status").read_text()
    return perf_counter() - start, int(status.split("VmHWM:")[1].split()[0]) // 1024, leaves


def parquet():
    heading("learner", "million rows", "seconds", "peak MB", "leaves")
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, pool:
        for start, stop in ((0, 5), (5, 50)):
            write_parquet(folder, range(start, stop), row_group_size=ROWS_A_FILE)  # as Arrow does
            for learner, options in (("grow", {"max_depth": 8}), ("learn", {})):
                job = pool.submit(in_a_new_process, folder, learner, options)
                show(learner, stop, *job.result())


def scoring():
    """A tree of depth 8 on five million rows, in DuckDB and by way of pandas and scikit-learn."""
    import pandas as pd

    heading("seconds", "scikit-learn", "times faster")
    with TemporaryDirectory() as folder:
        write_parquet(folder, range(5))
        numbers = [f"x{i}" for i in range(16)]
        lesson = pd.read_parquet(f"{folder}/0.parquet")[:100_000]
        peer = sklearn_tree("classification", max_depth=8).fit(lesson[numbers], lesson.y)
        tree = dt.convert(peer)
        ours, found = fastest(lambda: dt.predict(tree, folder).sum("prediction").fetchall())
        theirs, labels = fastest(lambda: peer.predict(pd.read_parquet(folder, columns=numbers)))
        assert found == [(labels.sum(),)]
        show(ours, theirs, theirs / ours)


def accuracy():
    """Depth 8, on the suite's tables of 4,000 rows or more."""
    heading("table", "exact", "on DuckDB", "points gained")
    for name, task, x, y in suite():
        if len(y) >= 4000:
            exact = partial(dt.grow, max_depth=8)
            scores = [100 * held_out(each, task, x, y)[0] for each in (exact, on_duckdb)]
            show(name, *(f"{each:.2f}" for each in (*scores, scores[1] - scores[0])))


def on_duckdb(x, y, task):
    return dt.grow(duckdb.from_df(x.assign(answer=y)), "answer", max_depth=8, task=task)


def spark():
    """Both sides start from the Parquet files, with 256 bins. The JVM speeds up as it is used."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from servers import local_spark

    heading("million rows", "run", "seconds", "MLlib", "times faster", "accuracy", "MLlib's")
    with (
        TemporaryDirectory() as folder,
        TemporaryDirectory() as other,
        local_spark("8g") as session,
    ):
        write_parquet(other, [999])
        unseen = session.read.parquet(other)
        mllib(unseen.sample(0.05)), dt.grow(unseen.sample(0.05), "y", max_depth=8)
        for start, stop in ((0, 1), (1, 6)):
            write_parquet(folder, range(start, stop))
            table = session.read.parquet(folder)
            for run in (1, 2, 3):
                ours, tree = fastest(partial(dt.grow, table, "y", max_depth=8), most=1)
                theirs, peer = fastest(partial(mllib, table), most=1)
                answers = dt.predict(tree, unseen), peer.transform(unseen.fillna(0))
                scores = [each.where("prediction = y").count() / ROWS_A_FILE for each in answers]
                show(stop, run, ours, theirs, theirs / ours, *(f"{x:.4f}" for x in scores))


def mllib(table):
    from pyspark.ml import Pipeline
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import StringIndexer, VectorAssembler

    numbers = [name for name in table.columns if name[0] in "xn"]
    stages = [
        StringIndexer(inputCols=["c0", "c1"], outputCols=["i0", "i1"]),
        VectorAssembler(inputCols=[*numbers, "i0", "i1"], outputCol="features"),
        DecisionTreeClassifier(labelCol="y", maxDepth=8, maxBins=256),
    ]
    return Pipeline(stages=stages).fit(table.fillna(0))


if __name__ == "__main__":
    # Imported here, so that the processes whose memory is measured do without scikit-learn.
    from timing import fastest, heading, held_out, show, sklearn_tree, suite

    logging.disable()
    for section in (accuracy, parquet, scoring, spark):
        if section.__name__ in sys.argv or not sys.argv[1:]:
            section()
