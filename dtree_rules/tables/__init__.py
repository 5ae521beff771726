"""Files and frames to encoded columns."""

from dtree_rules.tables.columns import as_categories, as_column
from dtree_rules.tables.data import Data, align, as_table, opened
from dtree_rules.tables.file_table import read_table
from dtree_rules.tables.files import open_file
from dtree_rules.tables.options import Roles
from dtree_rules.tables.table import Column, Floats, SparseColumn, Table

__all__ = [
    "Column",
    "Data",
    "Floats",
    "Roles",
    "SparseColumn",
    "Table",
    "align",
    "as_categories",
    "as_column",
    "as_table",
    "open_file",
    "opened",
    "read_table",
]
