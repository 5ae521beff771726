"""ID3 recovers an optician's reasoning from nothing but the decisions.

The problem is from J. Cendrowska's contact lens data.
"""

import json
from itertools import product

import dtree_rules as dt

COLUMNS = {
    "age": ["young", "pre-presbyopic", "presbyopic"],
    "prescription": ["myope", "hypermetrope"],
    "astigmatic": ["no", "yes"],
    "tear rate": ["reduced", "normal"],
}


def optician(age, prescription, astigmatic, tear_rate):
    if tear_rate == "reduced":
        return "none"
    if astigmatic == "yes":
        return "hard" if prescription == "myope" or age == "young" else "none"
    return "none" if prescription == "myope" and age == "presbyopic" else "soft"


patients = [
    dict(zip(COLUMNS, facts, strict=True), lenses=optician(*facts))
    for facts in product(*COLUMNS.values())
]

tree = dt.id3(patients, "lenses")
print(json.dumps(dt.to_dict(tree), indent=2))

right = sum(dt.classify(tree, patient) == patient["lenses"] for patient in patients)
print(f"{dt.leaf_count(tree)} leaves, depth {dt.depth(tree)}, {right} of {len(patients)} right")
