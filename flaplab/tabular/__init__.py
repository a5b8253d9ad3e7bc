"""The one reader and the one writer of the tables that users bring and take away.

table = read_table(path, required=["image", "x"], aliases={"image": ["file name"]})
for row in table:
    if not row["image"]:
        raise row.error("the image is missing.")
    x = row.number("x")
"""

from flaplab.tabular.reading import read_table
from flaplab.tabular.table import Row, Table
from flaplab.tabular.writing import Sheet, csv_bytes, write_table, write_xlsx

__all__ = ["Row", "Sheet", "Table", "csv_bytes", "read_table", "write_table", "write_xlsx"]
