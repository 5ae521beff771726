"""A regression tree is a staircase, and each level may double its steps. Writes regression.png."""

import matplotlib.pyplot as plt
import numpy as np

import dtree_rules as dt

x = np.arange(1, 11)
y = np.array([5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05])

stump = dt.cart({"x": x, "y": y}, "y", max_depth=1)
deeper = dt.cart({"x": x, "y": y}, "y", max_depth=3)
print(dt.to_text(stump))

fits = {
    "straight line": np.polynomial.Polynomial.fit(x, y, deg=1),
    "tree of depth 1": lambda x: dt.predict(stump, {"x": x}),
    "tree of depth 3": lambda x: dt.predict(deeper, {"x": x}),
}

figure, axes = plt.subplots(layout="constrained")
grid = np.linspace(0, 12, 1000)
for (name, fit), style in zip(fits.items(), [":", "--", "-"], strict=True):
    print(f"Mean squared error of the {name}: {np.mean((fit(x) - y) ** 2):.4f}")
    axes.plot(grid, fit(grid), style, label=name)
axes.plot(x, y, "ko", label="data")
axes.set(title="A tree follows a jump, but stays flat beyond its data", xlabel="x", ylabel="y")
axes.legend()
figure.savefig("regression.png")
