"""ID3 on five sea animals: ask first about the column that tells most."""

import dtree_rules as dt

animals = {
    "no surfacing": [1, 1, 1, 0, 0],
    "flippers": [1, 1, 0, 1, 1],
    "fish": ["yes", "yes", "no", "no", "no"],
}

print(f"Entropy of fish: {dt.entropy(animals['fish']):.3f} bits")
for column in ("no surfacing", "flippers"):
    print(f"Gain from {column}: {dt.information_gain(animals[column], animals['fish']):.3f} bits")

tree = dt.id3(animals, "fish")
print(dt.to_dict(tree), end="\n\n")
print(dt.to_text(tree))

newcomer = {"no surfacing": 1, "flippers": 0}
print(f"Is {newcomer} a fish? {dt.classify(tree, newcomer)}")
