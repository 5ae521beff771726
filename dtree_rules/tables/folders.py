"""A folder of Parquet files as one table. A subfolder such as year=2026 gives a column."""

import glob
from pathlib import Path
from typing import Any

from dtree_rules.errors import DtreeError
from dtree_rules.tables.database import explained, identifier, literals


def parquet_folder(folder: Path, database: Any) -> str:
    """SQL for the rows of every file, but for those that writers hide behind `_` or a dot."""
    folder = folder.resolve()
    inside = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    files = [path for path in inside if not any(part[0] in "_." for part in path.parts)]
    if not files:
        raise DtreeError("The folder holds no Parquet files.")
    paths = literals(glob.escape(str(folder / path)) for path in files)
    scan = f"read_parquet([{paths}], union_by_name = true, hive_partitioning = "
    plain, partitioned = f"{scan}false)", f"{scan}true)"
    if not all(_keys(path.parent) for path in files):
        return plain
    if not (above := _keys(folder)):
        return partitioned
    # DuckDB takes columns from the folders above too, and lets them replace the files' own.
    with explained():
        own = {name.lower() for name in database.sql(f"FROM {plain}").columns}
    if (below := _keys(files[0].parent)) <= own:
        return plain
    for key in above & (own | below):
        raise DtreeError(f"A folder named {key}=... would hide the column {key!r}. Rename it.")
    return f"(SELECT * EXCLUDE ({', '.join(map(identifier, above))}) FROM {partitioned})"


def _keys(folder: Path) -> set[str]:
    pairs = (part.lower().split("=") for part in folder.parts if "?" not in part)
    return {pair[0] for pair in pairs if len(pair) == 2 and pair[0]}
