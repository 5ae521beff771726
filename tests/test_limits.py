"""Past a limit a job is refused before it takes memory, and Ctrl-C leaves nothing behind."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError

import duckdb
import numpy as np
import pytest

import dtree_rules as dt
from dtree_rules import limits
from dtree_rules.tables.database import awaited, connect
from dtree_rules.threads import Team, check_in

CAPPED = """
import resource, json, numpy as np, scipy.sparse, dtree_rules as dt
from dtree_rules.limits import *
dt.grow([[1], [2]], [0, 1])
taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (taken + 600_000_000,) * 2)

def large_file():
    with open("large.json", "wb") as file:
        file.truncate(MOST_MODEL_BYTES + 1)
    dt.load("large.json")

def deep_file():
    dt.save(dt.grow([[1], [2]], [0, 1]), "deep.json")
    document = json.load(open("deep.json"))
    split, leaf, _ = document["nodes"]
    document["nodes"] = [split, leaf] * (MOST_LEVELS + 1) + [leaf]
    open("deep.json", "w").write(json.dumps(document))
    dt.load("deep.json")

codes = np.arange(100_000)
for job in (
    lambda: dt.grow(scipy.sparse.csr_array((2, 10**9)), [0, 1]),
    lambda: dt.grow({"x": codes}, codes % 5000, task="classification"),
    lambda: dt.grow({"x": codes}, codes % 2000, task="classification", categorical="x"),
    large_file,
    deep_file,
):
    try:
        job()
    except dt.DtreeError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_each_limit_is_met_within_a_memory_cap(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", CAPPED], cwd=tmp_path, text=True)
    expected = [
        f"columns, and the limit is {limits.MOST_COLUMNS:,}",
        f"classes, and the limit is {limits.MOST_CLASSES:,}",
        "categories, and the limit is 25,000",
        f"bytes, and the limit is {limits.MOST_MODEL_BYTES:,}",
        f"levels, and the limit is {limits.MOST_LEVELS:,}",
    ]
    for words, line in zip(expected, printed.splitlines(), strict=True):
        assert words in line


def test_a_target_that_names_its_rows_is_refused_unless_insisted_on():
    table = {"x": range(100), "name": [f"n{i % 95}" for i in range(100)]}
    with pytest.raises(dt.DtreeError, match="'name' has 95 labels in 100 rows"):
        dt.learn(table, "name")
    assert len(dt.grow(table, "name", task="classification").schema.classes) == 95


def test_an_interruption_stops_the_other_threads():
    started, outcomes = threading.Event(), []

    def job(_):
        if threading.current_thread() is threading.main_thread():
            started.wait()
            raise KeyboardInterrupt
        started.set()
        try:
            for _ in range(3000):
                check_in()
                threading.Event().wait(0.01)
        except CancelledError:
            outcomes.append("stopped")

    with pytest.raises(KeyboardInterrupt), Team(2) as team:
        team.map(job, range(2))
    assert outcomes == ["stopped"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_query_of_duckdb(request):
    database, main, outcomes = connect(), threading.get_ident(), []

    def query():
        threading.Timer(0.1, signal.pthread_kill, [main, signal.SIGINT]).start()
        try:
            database.execute("SELECT sum(sin(range)) FROM range(3_000_000_000)").fetchall()
        except duckdb.InterruptException:
            outcomes.append("stopped")

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    with pytest.raises(KeyboardInterrupt):
        awaited(query, database)
    assert outcomes == ["stopped"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_the_command_with_no_traceback_and_no_file(tmp_path):
    rows = np.random.default_rng(0).integers(0, 9, (20_000, 4))
    np.savetxt(tmp_path / "t.csv", rows, "%d", ",", header="a,b,c,y", comments="")
    with (tmp_path / "t.csv").open("a") as file:
        file.write("1,1,1,\n")  # its notice comes as the fit begins
    arguments = [
        "learn",
        "t.csv",
        "-t",
        "y",
        "--method",
        "forest",
        "--n-trees",
        "100000",
        "-o",
        "model.json",
    ]
    command = [sys.executable, "-m", "dtree_rules", *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("Rows with no 'y'" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
