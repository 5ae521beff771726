"""Read another library's model as rules, and ship it without that library.

Writes species.txt, which is LightGBM's own file, and boosted_species.py.
"""

from pathlib import Path

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import dtree_rules as dt

penguins = pd.read_csv(Path(__file__).with_name("penguins.csv"), dtype={"island": "category"})
x, y = penguins[["island", "bill_length_mm", "flipper_length_mm"]], penguins["species"]


def compare(name, model, fitted):
    agreed = (dt.predict(model, x) == fitted.predict(x)).sum()
    print(f"The converted {name} agrees on {agreed} of {len(x)} rows.")


# This tree sees only scaled numbers and columns of 0 and 1. The rules speak of millimetres.
steps = make_column_transformer(
    (OneHotEncoder(), ["island"]),
    remainder=make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
)
pipeline = make_pipeline(steps, DecisionTreeClassifier(max_depth=2, random_state=0)).fit(x, y)
tree = dt.convert(pipeline, target="species")
print(dt.to_text(dt.tidy(tree, x)))
compare("pipeline", tree, pipeline)

# A saved file needs no LightGBM to convert, but does not name the classes.
booster = LGBMClassifier(n_estimators=20, verbose=-1).fit(x, y)
booster.booster_.save_model("species.txt")
ensemble = dt.convert("species.txt", target="species", classes=booster.classes_)
compare("booster", ensemble, booster)
Path("boosted_species.py").write_text(dt.to_python(ensemble), encoding="utf-8")
