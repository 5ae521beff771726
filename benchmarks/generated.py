"""Generated Python, JavaScript and C beside m2cgen's, for the same scikit-learn models.

The ratio of calls is for Python's arguments, and for the default row in JavaScript and C.
"""

import json
import subprocess
import sys
from functools import partial
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory

import m2cgen
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from timing import fastest, heading, show, sklearn_tree, summarise, synthetic

import dtree_rules as dt

ROWS = 2000
JAVASCRIPT = """
const rows = JSON.parse((await import("node:fs")).readFileSync(0));
let best = Infinity;
for (const end = performance.now() + 700; performance.now() < end; ) {
  const start = performance.now();
  for (const row of rows) globalThis.kept = CALL;
  best = Math.min(best, performance.now() - start);
}
console.log((best / rows.length) * 1e6);
"""
C = """
#include <stdio.h>
#include <time.h>
static double x[ROWS][20], out[9], best = 1e99;
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1e9 + t.tv_nsec;
}
int main(void) {
    volatile double kept;
    if (!fread(x, sizeof x, 1, stdin)) return 1;
    for (double end = now() + 2e8, start; (start = now()) < end;) {
        for (int i = 0; i < ROWS; i++) kept = CALL;
        if (now() - start < best) best = now() - start;
    }
    printf("%f", best / ROWS);
}
"""


def python(source, name, apply, rows):
    namespace = {}
    exec(source, namespace)  # noqa: S102
    seconds, _ = fastest(lambda: list(apply(namespace[name], rows)), seconds=0.3, most=100)
    return seconds / len(rows) * 1e9


def javascript(source, call, rows):
    with TemporaryDirectory() as folder:
        path = Path(folder, "main.mjs")
        path.write_text(source + JAVASCRIPT.replace("CALL", call))
        return float(subprocess.check_output(["node", path], input=json.dumps(rows).encode()))


def c(source, call, rows):
    with TemporaryDirectory() as folder:
        Path(folder, "main.c").write_text(source + C.replace("CALL", call))
        subprocess.check_call(["gcc", "-O2", "-w", f"-DROWS={ROWS}", "main.c", "-lm"], cwd=folder)
        return float(subprocess.check_output(f"{folder}/a.out", input=rows.tobytes()))


def calls(fitted, x):
    """Nanoseconds a call in each language: ours by row, ours by arguments, and m2cgen's."""
    model = dt.convert(fitted, columns=[f"x{n}" for n in range(20)])
    output = "proba" if model.schema.classes else "label"  # which is what m2cgen gives
    names = [feature.name for feature in model.used_features]
    used = x[:, [list(model.schema.by_name).index(name) for name in names]]
    records = [dict(zip(names, row, strict=True)) for row in used.tolist()]
    ours = partial(dt.to_python, model, output=output)
    yield (
        "Python",
        (
            python(ours(), "predict", map, records),
            python(ours(signature="args"), "predict", starmap, list(map(tuple, used.tolist()))),
            python(m2cgen.export_to_python(fitted), "score", map, x.tolist()),
        ),
    )
    ours = partial(dt.to_javascript, model, output=output)
    spread = ", ".join(f"row.{name}" for name in names)
    yield (
        "JavaScript",
        (
            javascript(ours(), "predict(row)", records),
            javascript(ours(signature="args"), f"predict({spread})", records),
            javascript(m2cgen.export_to_javascript(fitted), "score(row)", x.tolist()),
        ),
    )
    padded = x.copy()
    padded[:, : len(names)] = used
    call, theirs = "predict((predict_row *)x[i])", "score(x[i])"
    if model.schema.classes:
        call, theirs = (
            f"(*(predict_shares *)out = {call}, out[i % 2])",
            "(score(x[i], out), out[i % 2])",
        )
    ours = c(dt.to_c(model, output=output), call, padded)
    yield "C", (ours, ours, c(m2cgen.export_to_c(fitted), theirs, x))


def compare_calls():
    heading("model", "language", "ns, row", "ns, arguments", "ns, m2cgen", "times faster")
    forest = {"n_estimators": 20, "max_depth": 7, "max_features": 4, "random_state": 0}
    ratios = {}
    for name, classes, estimator in [
        ("tree, depth 4, 2 classes", 2, sklearn_tree("classification", max_depth=4)),
        ("tree, depth 8, 7 classes", 7, sklearn_tree("classification", max_depth=8)),
        ("tree, depth 8, regression", 0, sklearn_tree("regression", max_depth=8)),
        ("tree, depth 12, regression", 0, sklearn_tree("regression", max_depth=12)),
        ("20 trees, 3 classes", 3, RandomForestClassifier(**forest)),
        ("20 trees, regression", 0, RandomForestRegressor(**forest)),
    ]:
        x, y = synthetic(10_000, classes)
        for language, (row, arguments, theirs) in calls(estimator.fit(x, y), x[:ROWS]):
            ratios.setdefault(language, []).append(
                ratio := theirs / (arguments if language == "Python" else row)
            )
            show(name, language, *(f"{ns:.1f}" for ns in (row, arguments, theirs)), ratio)
    for language, found in ratios.items():
        summarise(language, found)


def compare_generating(trees):
    fitted = RandomForestRegressor(trees, max_depth=8, max_features=2, random_state=0)
    fitted.fit(*synthetic(5000, 0))
    heading(
        f"{trees} trees of depth 8", "s", "s, m2cgen", "times faster", "MB", "MB, m2cgen", "share"
    )
    for language in "python", "javascript", "c":
        to, export = getattr(dt, f"to_{language}"), getattr(m2cgen, f"export_to_{language}")
        ours, source = fastest(lambda to=to: to(dt.convert(fitted)), most=4)
        theirs, other = fastest(partial(export, fitted), most=4)
        sizes = len(source) / 1e6, len(other) / 1e6
        show(language, ours, theirs, theirs / ours, *sizes, sizes[0] / sizes[1])


sys.setrecursionlimit(10_000)  # for m2cgen, whose time grows with the square of the trees
compare_generating(int(sys.argv[1]) if sys.argv[1:] else 500)
compare_calls()
