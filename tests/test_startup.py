"""What a new process imports, compiles and depends on."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import dtree_rules as dt

TABLE = {
    "kind": list("pqrspqrspqrs"),
    "twin": list("pqrspqrspqrs"),
    "note": ["red fox", "blue jay", "red jay 好吃", None] * 2 + ["fox", "jay", "味道", "blue"],
    "size": [1, 2, 3] * 4,
    "y": list("abcabbcaacba"),
}
LEARN = f"""
import dtree_rules as dt
from dtree_rules.model.storage import to_json
for learner in (dt.grow, dt.id3, dt.c45, dt.learn, dt.forest):
    model = learner({TABLE!a}, "y", text=["note"])
    print(ascii([to_json(model), dt.to_python(model), dt.to_text(model)]))
    print(ascii([dt.to_sql(model, "duckdb"), dt.to_javascript(model), dt.to_c(model)]))
    print(dt.predict(model, {TABLE!a}))
table = {{f"x{{step}}": [row * row * step % 101 for row in range(3000)] for step in (1, 7, 30)}}
print(to_json(dt.grow(table, [row % 101 % 3 for row in range(3000)])))
"""


def run(script, folder, **environment):
    command, environment = [sys.executable, "-c", script], os.environ | environment
    result = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    return result


def test_loading_asking_and_compiling_need_neither_numba_nor_numpy(tmp_path):
    dt.save(dt.grow(TABLE, "y", text=["note"]), tmp_path / "tree.json")
    dt.save(dt.forest(TABLE, "y", text=["note"], n_trees=2), tmp_path / "forest.json")
    script = """
import sys, dtree_rules as dt
tree, forest = dt.load("tree.json"), dt.load("forest.json")
for model in (tree, forest):
    dt.classify(model, {"kind": "p", "twin": "p", "note": "fox", "size": 1})
    dt.explain(model, {"kind": "p", "twin": "p", "note": "fox", "size": 1}).to_json()
    dt.to_text(model), dt.to_python(model), dt.save(model, "copy.json")
dt.equivalent(tree, tree), str(dt.diff(tree, forest.trees[0])), dt.to_html(forest)
for name in dt.__all__:
    if name.startswith("to_"):
        getattr(dt, name)(dt.simplify(tree), *["sqlite"] * (name == "to_sql"))
print(sorted({"duckdb", "numba", "numpy"} & sys.modules.keys()))
"""
    assert run(script, tmp_path).stdout.strip() == "[]"


def test_models_do_not_depend_on_the_hash_seed(tmp_path):
    one, other = (run(LEARN, tmp_path, PYTHONHASHSEED=seed).stdout for seed in "12")
    assert one == other != ""


def test_only_the_first_run_compiles_even_where_the_package_is_read_only(tmp_path):
    copy = tmp_path / "dtree_rules"
    shutil.copytree(Path(dt.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "kernels" / "__pycache__").touch()  # unlike permissions, this stops root too
    home = str(tmp_path / "home")
    # Compiling for any processor also tries the code that stands in for vector instructions.
    environment = {
        "NUMBA_CPU_NAME": "generic",
        "HOME": home,
        "XDG_CACHE_HOME": home,
        "NUMBA_CACHE_DIR": "",
    }
    script = f"""
from numba.core.event import install_recorder
with install_recorder("numba:compile") as compiled:
    exec({LEARN!a})
assert dt.__file__.startswith({str(copy)!a})
print(len(compiled.buffer))
"""
    first, second = (run(script, tmp_path, **environment) for _ in range(2))
    assert first.stderr.count("Compiling") == 1
    assert int(first.stdout.split()[-1]) > 0
    assert first.stdout.startswith(run(LEARN, Path(dt.__file__).parents[1]).stdout)
    assert "Compiling" not in second.stderr
    assert int(second.stdout.split()[-1]) == 0
