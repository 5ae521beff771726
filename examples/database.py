"""Put a tree into a database as a view. Writes the same rules to species.js and species.h."""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path

import dtree_rules as dt

path = Path(__file__).with_name("penguins.csv")
tree = dt.learn(path, "species")
header, *rows = csv.reader(path.read_text("utf-8").splitlines())

view = f"""CREATE VIEW judged AS SELECT *,
{dt.to_sql(tree, dialect="sqlite")} AS predicted,
{dt.to_sql(tree, dialect="sqlite", output="rule")} AS rule
FROM penguins"""

with closing(sqlite3.connect(":memory:")) as database:
    # As in any table imported from a CSV file, the numbers are text and the gaps are "NA".
    database.execute(f"CREATE TABLE penguins ({' TEXT, '.join(header)} TEXT)")
    database.executemany(f"INSERT INTO penguins VALUES ({', '.join('?' * len(header))})", rows)
    database.execute(view)
    report = "SELECT rule, predicted, count(*), sum(predicted <> species) FROM judged GROUP BY 1, 2"
    for rule, predicted, count, wrong in database.execute(report):
        print(f"Rule {rule} calls {count} birds {predicted}, {wrong} of them wrongly.")
    answers = [answer for (answer,) in database.execute("SELECT predicted FROM judged")]

agreed = (dt.predict(tree, path) == answers).sum()
print(f"The view agrees with the tree on {agreed} of {len(rows)} rows.")

Path("species.js").write_text(dt.to_javascript(tree, name="species_of"), encoding="utf-8")
Path("species.h").write_text(dt.to_c(tree, name="species_of"), encoding="utf-8")
