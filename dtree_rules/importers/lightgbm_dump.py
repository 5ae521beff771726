"""The JSON of LightGBM's `dump_model`, respelled as the text that `save_model` writes."""

import json
from collections import defaultdict
from collections.abc import Iterator
from math import inf
from typing import Any

from dtree_rules.limits import MOST_CATEGORIES, require_at_most

_MISSING = ("None", "Zero", "NaN")
_HUGE = 1e300
"""The dump's stand-in for infinity."""


def as_text(dump: Any) -> str:
    names = dump["feature_names"]
    lines = [
        f"objective={dump.get('objective', 'custom')}",
        f"num_tree_per_iteration={dump['num_tree_per_iteration']}",
        f"feature_names={' '.join(names)}",
        f"feature_infos={' '.join(_range(dump['feature_infos'].get(name)) for name in names)}",
        *["average_output"] * dump["average_output"],
        *(line for tree in dump["tree_info"] for line in _tree(tree["tree_structure"])),
        "end of trees",
        f"pandas_categorical:{json.dumps(dump.get('pandas_categorical'))}",
    ]
    return "\n".join(lines)


def _range(seen: Any) -> str:
    if not seen:
        return "none"
    return ":".join(map(str, seen["values"])) or f"[{seen['min_value']}:{seen['max_value']}]"


def _tree(root: Any) -> Iterator[str]:
    fields: dict[str, list[float]] = defaultdict(list, cat_boundaries=[0])
    splits = []

    def number(node: Any) -> int:
        if "split_feature" in node:
            splits.append(node)
            return len(splits) - 1
        fields["is_linear"] = [int("leaf_const" in node)]
        fields["leaf_value"].append(node["leaf_value"])
        fields["leaf_count"].append(node.get("leaf_count", 0))
        return -len(fields["leaf_value"])

    number(root)
    for node in splits:
        bound, is_set = node["threshold"], node["decision_type"] == "=="
        if is_set:
            fields["cat_threshold"] += _words(list(map(int, str(bound).split("||"))))
            fields["cat_boundaries"].append(len(fields["cat_threshold"]))
            bound = len(fields["cat_boundaries"]) - 2
        kind = is_set + 2 * node["default_left"] + 4 * _MISSING.index(node["missing_type"])
        fields["decision_type"].append(kind)
        fields["threshold"].append(inf if bound >= _HUGE else bound)
        fields["split_feature"].append(node["split_feature"])
        for side in ("left_child", "right_child"):
            fields[side].append(number(node[side]))
    yield "Tree="
    yield from (f"{key}={' '.join(map(str, values))}" for key, values in fields.items())


def _words(codes: list[int]) -> list[int]:
    require_at_most(MOST_CATEGORIES, max(codes), "A split", "categories")
    words = [0] * (max(codes) // 32 + 1)
    for code in codes:
        words[code // 32] |= 1 << code % 32
    return words
