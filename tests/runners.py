"""Runs generated code on the real thing, many models at a time.

An engine's `run` takes batches, and gives for each batch and each of its codes a list of answers.
Values reach the engine as data, so a fault in spelling a literal cannot cancel itself out.
"""

import json
import pickle
import re
import sqlite3
import struct
import subprocess
from contextlib import closing
from datetime import datetime, time
from math import isfinite, nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb
import pyarrow as pa
from attrs import evolve

import dtree_rules as dt
from dtree_rules.model.schema import is_gap


class Batch(NamedTuple):
    model: object
    codes: list
    rows: list
    types: dict | None = None
    """Arrow types for the columns that should not have the usual one."""


def cells(batch):
    """The rows as lists, in the order of the used features."""
    names = [feature.name for feature in batch.model.used_features]
    return [[row[name] for name in names] for row in batch.rows]


def is_text(feature):
    return not feature.is_quantity and feature.takes_text


def is_storable(value):
    """Whether it fits in a C string or a 64-bit column."""
    if isinstance(value, str):
        return not re.search("[\0\ud800-\udfff]", value)
    return not isinstance(value, int) or abs(value) < 2**63


class Functions:
    """An engine whose code is a named function."""

    def __init__(self, program, **options):
        self.program, self.options, self.count = program, options, 0

    def compile(self, model, output):
        self.count += 1
        name = f"f{self.count}"
        return [(name, output, self.generate(model, output=output, name=name, **self.options))]

    def holds(self, feature, value):
        return True

    def run(self, batches):
        with TemporaryDirectory() as folder:
            return self.run_in(Path(folder), batches)


class Python(Functions):
    generate = staticmethod(dt.to_python)
    DRIVER = """
import pickle, runpy, sys
answers = [
    [[f(*row) for row in rows] for f in [runpy.run_path(name + ".py")[name] for name in names]]
    for names, rows in pickle.load(sys.stdin.buffer)
]
pickle.dump(answers, sys.stdout.buffer)
"""

    def run_in(self, folder, batches):
        jobs = []
        for batch in batches:
            for name, _, source in batch.codes:
                (folder / f"{name}.py").write_text(source, "utf-8")
            takes_args = self.options.get("signature") == "args"
            rows = cells(batch) if takes_args else [[row] for row in batch.rows]
            jobs.append(([name for name, _, _ in batch.codes], rows))
        command, given = [self.program, "-I", "-S", "-c", self.DRIVER], pickle.dumps(jobs, 4)
        return pickle.loads(subprocess.check_output(command, input=given, cwd=folder))


class JavaScript(Functions):
    generate = staticmethod(dt.to_javascript)
    DRIVER = """
import { readFileSync } from "node:fs";
const makers = { number: Number, bigint: BigInt, date: (text) => new Date(text) };
const revived = (value) => (Array.isArray(value) ? makers[value[0]](value[1]) : value);
const tagged = (value) =>
  Array.isArray(value) ? ["list", value.map(tagged)]
  : typeof value in makers ? [typeof value, String(value)] : ["plain", value];
const answers = [];
for (const [names, keys, rows] of JSON.parse(readFileSync(0))) {
  const asRow = (row) => [Object.fromEntries(keys.map((key, i) => [key, row[i]]))];
  const asCall = process.argv[2] === "args" ? (row) => row : asRow;
  const calls = rows.map((row) => asCall(row.map(revived)));
  const modules = await Promise.all(names.map((name) => import(`./${name}.mjs`)));
  answers.push(names.map((name, i) => calls.map((call) => tagged(modules[i][name](...call)))));
}
console.log(JSON.stringify(answers));
"""

    def run_in(self, folder, batches):
        jobs = []
        for batch in batches:
            for name, _, source in batch.codes:
                (folder / f"{name}.mjs").write_text(source, "utf-8")
            keys = [str(feature.name) for feature in batch.model.used_features]
            rows = [list(map(self.tagged, row)) for row in cells(batch)]
            jobs.append(([name for name, _, _ in batch.codes], keys, rows))
        (folder / "driver.mjs").write_text(self.DRIVER)
        command = [self.program, folder / "driver.mjs", self.options.get("signature", "row")]
        printed = subprocess.check_output(command, input=json.dumps(jobs).encode())
        return [[[*map(self.revived, each)] for each in job] for job in json.loads(printed)]

    def tagged(self, value):
        if isinstance(value, datetime) and value.tzinfo:
            return ["date", value.isoformat(timespec="milliseconds")]
        if hasattr(value, "isoformat"):
            return value.isoformat()
        if isinstance(value, float) and not isfinite(value):
            return ["number", json.dumps(value)]
        return ["bigint", str(value)] if isinstance(value, int) and abs(value) >= 2**53 else value

    def revived(self, tagged):
        kind, value = tagged
        if kind == "list":
            return tuple(map(self.revived, value))
        return {"number": float, "bigint": int}.get(kind, lambda same: same)(value)


class C(Functions):
    generate = staticmethod(dt.to_c)
    STRICT = ("-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion")
    DRIVER = """
#include <stdio.h>
#include <stdlib.h>
double get_number(void) { double x; if (!fread(&x, 8, 1, stdin)) abort(); return x; }
const char *get_text(void) {
    double size = get_number();
    char *text = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    if (size > 0 && !fread(text, (size_t)size, 1, stdin)) abort();
    return text;
}
void put_number(double x) { printf("%a ", x); }
void put_whole(long long n) { printf("%lld ", n); }
void put_text(const char *text) {
    putchar('t');
    while (*text) printf("%02x", (unsigned)(unsigned char)*text++);
    putchar(' ');
}
"""

    def __init__(self, program, optimise="-O0"):
        super().__init__(program)
        self.optimise = optimise

    def holds(self, feature, value):
        return is_storable(value)

    def run_in(self, folder, batches):
        includes, loops, given = [], [], bytearray()
        for batch in batches:
            features = batch.model.used_features
            rows = b"".join(b"".join(map(self.packed, features, row)) for row in cells(batch))
            for name, output, source in batch.codes:
                (folder / f"{name}.h").write_text(source, "utf-8")
                includes += [f'#include "{name}.h"'] * 2
                loops.append(self.loop(batch, name, output))
                given += rows
        main = [*includes, self.DRIVER, "int main(void) {", *loops, "return 0; }\n"]
        (folder / "main.c").write_text("\n".join(main))
        subprocess.check_call(
            [self.program, *self.STRICT, self.optimise, "main.c", "-lm"], cwd=folder
        )
        lines = iter(subprocess.check_output(folder / "a.out", input=given).decode().splitlines())
        return [
            [[self.revived(next(lines), code[1]) for _ in batch.rows] for code in batch.codes]
            for batch in batches
        ]

    def packed(self, feature, value):
        if not is_text(feature):
            plain = evolve(feature, notation=None)  # -999 must reach the code as it is
            return struct.pack("d", nan if is_gap(value) else plain.read(value))
        encoded = b"" if is_gap(value) else value.encode()
        return struct.pack("d", -1 if is_gap(value) else len(encoded)) + encoded

    def loop(self, batch, name, output):
        features, classes = batch.model.used_features, batch.model.schema.classes
        gets = [
            f"const char *v{n} = get_text();" if is_text(f) else f"double v{n} = get_number();"
            for n, f in enumerate(features)
        ]
        fields = ", ".join(f"v{n}" for n in range(len(features))) or "0"
        kinds = {int} if output == "rule" else {*map(type, classes)} or {float}
        put = "text" if str in kinds else "number" if float in kinds else "whole"
        puts = f"put_{put}({name}(&row));"
        if output == "proba":
            puts = f"for (int k = 0; k < {len(classes)}; k++) put_number({name}(&row).of[k]);"
        body = f"{' '.join(gets)} {name}_row row = {{{fields}}}; {puts} putchar(10);"
        return f"for (int i = 0; i < {len(batch.rows)}; i++) {{ {body} }}"

    def revived(self, line, output):
        if line[0] == "t":
            return bytes.fromhex(line[1:]).decode()
        values = [float.fromhex(x) if re.search("[xn]", x) else int(x) for x in line.split()]
        return tuple(values) if output == "proba" else values[0]


class Sql:
    """A column has one type, so it cannot hold every value that a row may."""

    def __init__(self, connection=None):
        self.connection = connection

    def compile(self, model, output):
        labels = model.schema.classes if output == "proba" else [None]
        return [dt.to_sql(model, self.DIALECT, output=output, label=label) for label in labels]

    def usual_type(self, feature):
        kinds = {*map(type, feature.categories)}
        if feature.clock:
            return pa.timestamp("us") if feature.clock == "date" else pa.time64("us")
        if is_text(feature):
            return pa.string()
        return pa.bool_() if kinds == {bool} else pa.int64() if kinds == {int} else pa.float64()

    def holds(self, feature, value):
        if is_gap(value) or feature.is_quantity:
            return True
        kind = self.usual_type(feature)
        if kind == pa.bool_():
            return value in (0, 1)
        return is_storable(value) and isinstance(value, str) == (kind == pa.string())

    def stored(self, feature, value, kind):
        if pa.types.is_floating(kind):
            return None if value is None else float(value)
        if is_gap(value):
            return None
        if feature.clock and pa.types.is_string(kind):
            return str(value)
        if feature.clock and isinstance(value, str):
            return (datetime if feature.clock == "date" else time).fromisoformat(value)
        return bool(value) if kind == pa.bool_() else value

    def table(self, batch):
        """With the rows' numbers in its last column."""
        columns = {}
        for feature in batch.model.used_features:
            kind = (batch.types or {}).get(feature.name) or self.usual_type(feature)
            values = [self.stored(feature, row[feature.name], kind) for row in batch.rows]
            columns[str(feature.name)] = pa.array(values, kind)
        return pa.table(columns | {"place_": range(len(batch.rows))})

    def run(self, batches):
        answers = []
        for batch in batches:
            query = f"SELECT {', '.join(batch.codes)}, place_ FROM cases"
            found = sorted(self.select(self.table(batch), query), key=lambda row: row[-1])
            answers.append([[row[n] for row in found] for n in range(len(batch.codes))])
        return answers

    def create(self, table):
        names = (name.replace('"', '""') for name in table.column_names)
        columns = map('"{}" {}'.format, names, map(self.declared, table.schema.types))
        self.connection.execute("DROP TABLE IF EXISTS cases")
        self.connection.execute(f"CREATE TEMP TABLE cases ({', '.join(columns)})")
        return zip(*table.to_pydict().values(), strict=True)


class SQLite(Sql):
    DIALECT = "sqlite"

    def usual_type(self, feature):
        return pa.string() if feature.clock else super().usual_type(feature)

    def declared(self, kind):
        return "TEXT" if kind == pa.string() else "REAL" if pa.types.is_floating(kind) else "INT"

    def select(self, table, query):
        with closing(sqlite3.connect(":memory:")) as self.connection:
            marks = ", ".join("?" * table.num_columns)
            rows = (
                [str(x) if hasattr(x, "isoformat") else x for x in r] for r in self.create(table)
            )
            self.connection.executemany(f"INSERT INTO cases VALUES ({marks})", rows)
            return self.connection.execute(query).fetchall()


class DuckDB(Sql):
    DIALECT = "duckdb"

    def __init__(self):
        super().__init__(duckdb.connect())
        self.connection.execute("SET TimeZone = 'Asia/Kolkata'")

    def select(self, table, query):
        self.connection.register("cases", table)
        return self.connection.execute(query).fetchall()


class PostgreSQL(Sql):
    DIALECT = "postgresql"

    def declared(self, kind):
        if pa.types.is_timestamp(kind):
            return "timestamptz" if kind.tz else "timestamp"
        names = {"string": "text", "double": "float8", "float": "real", "int64": "bigint"}
        names |= {"int32": "int", "date32": "date", "time64": "time", "decimal128": "numeric"}
        return names.get(re.match(r"\w+", str(kind))[0], str(kind))

    def select(self, table, query):
        with self.connection.transaction(force_rollback=True):
            self.connection.execute("SET LOCAL TimeZone = 'Asia/Kolkata'; SET LOCAL jit = off")
            rows = self.create(table)
            with self.connection.cursor().copy("COPY cases FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return self.connection.execute(query).fetchall()


class Spark(Sql):
    DIALECT = "spark"

    def usual_type(self, feature):
        return pa.string() if feature.clock == "time" else super().usual_type(feature)

    def select(self, table, query):
        from pyspark.sql.pandas.types import from_arrow_schema

        plain = table.rename_columns([f"c{n}" for n in range(table.num_columns)])
        schema = from_arrow_schema(plain.schema, prefer_timestamp_ntz=True)
        frame = self.connection.createDataFrame(plain, schema).toDF(*table.column_names)
        frame.createOrReplaceTempView("cases")
        return self.connection.sql(query).collect()
