"""Parquet and JSON Lines, which name their own columns and tell numbers from text."""

import re
from pathlib import Path

from dtree_rules.errors import DtreeError
from dtree_rules.tables.cells import Cells, Field, Origin
from dtree_rules.tables.database import literal
from dtree_rules.tables.folders import parquet_folder
from dtree_rules.tables.frames import checked_names
from dtree_rules.tables.options import Options
from dtree_rules.tables.scratch import Scratch

_FOR_GRIDS = ("sheet", "columns", "delimiter", "quote", "skip", "header_rows", "footer")
_MOST_KEYS = 100_000


def read_parquet(path: Path, options: Options, scratch: Scratch) -> Cells:
    """One file, or a folder of them."""
    options.refuse("Parquet", "encoding", *_FOR_GRIDS)
    scratch.run("SET TimeZone = 'UTC'")
    if path.is_dir():
        scan, spelt = parquet_folder(path, scratch.database), None
    else:
        address = scratch.address(path)
        scan = f"read_parquet({address}, hive_partitioning = false)"
        spelt = _top_level_names(address, scratch)
    described, types, *_ = zip(*scratch.run(f"DESCRIBE FROM {scan}"), strict=True)
    names = checked_names(spelt or described)
    fields = [_typed(f"c{i}", kind, options.decimal) for i, kind in enumerate(types)]
    source = f"(FROM {scan} AS file({', '.join(field.value for field in fields)}))"
    return Cells(scratch, source, dict(zip(names, fields, strict=True)), Origin("Parquet"))


def _top_level_names(address: str, scratch: Scratch) -> list[str]:
    """A query would rename those that differ only in case."""
    names, nested = [], 0
    _root, *entries = scratch.run(f"SELECT name, num_children FROM parquet_schema({address})")
    for name, children in entries:
        names += [] if nested else [name]
        nested += (children or 0) - bool(nested)
    return names


def _typed(value: str, kind: str, decimal: str | None) -> Field:
    text = f"{value}::VARCHAR"
    if re.fullmatch(r"DATE|TIMESTAMP[\w ]*", kind):
        return Field(value, text, f"epoch(date_trunc('second', {value}))", kind)
    if not re.fullmatch(r"U?[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL[\d(,)]*", kind):
        return Field(value, text, None, kind)
    number = f"{text if kind.startswith('DECIMAL') else value}::DOUBLE"  # text rounds correctly
    text = f"{number}::VARCHAR" if kind == "FLOAT" else text
    return Field(value, f"replace({text}, '.', ',')" if decimal == "," else text, number, kind)


def read_json(path: Path, options: Options, scratch: Scratch, encoding: str) -> Cells:
    """One object a line, or one array of objects. A nested value is read as its text."""
    options.refuse("JSON", *_FOR_GRIDS)
    scan = f"""read_json_objects(
        {scratch.address(path)}, format = 'auto', compression = 'none', hive_partitioning = false
    )"""
    counts: dict[str, int] = {}
    shapes = scratch.run(f"""
        SELECT json_type(json), json_keys(json), count(*) FROM {scan} WITH ORDINALITY
        GROUP BY ALL ORDER BY min(ordinality)
    """)
    for kind, keys, rows in shapes:
        if kind != "OBJECT":
            raise DtreeError(f"Each record must be a JSON object, but one is {kind.lower()}.")
        counts |= {key: counts.get(key, 0) + rows for key in map(str, checked_names(keys))}
    if not 0 < len(counts) <= _MOST_KEYS:
        raise DtreeError(f"The records have {len(counts):,} keys, so they make no table.")
    pointers = [literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in counts]
    paths, texts = f"[{', '.join(pointers)}]", [f"cells[{i + 1}]" for i in range(len(counts))]
    if options.decimal == ",":
        texts = [
            f"if(kinds[{i}] = 'DOUBLE', replace({text}, '.', ','), {text})"
            for i, text in enumerate(texts, 1)
        ]
    source = f"""(
        SELECT {", ".join(f"{text} AS c{i}" for i, text in enumerate(texts))}
        FROM (SELECT json ->> {paths} AS cells, json_type(json, {paths}) AS kinds FROM {scan})
    )"""
    total = sum(rows for *_, rows in shapes)
    return Cells(
        scratch,
        source,
        {key: Field(f"c{i}", f"c{i}") for i, key in enumerate(counts)},
        Origin("JSON", encoding),
        incomplete={key for key, count in counts.items() if count < total},
    )
