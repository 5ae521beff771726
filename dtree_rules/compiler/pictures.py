"""A tree as an image, laid out by Graphviz's `dot` program."""

import subprocess
from typing import Literal

from dtree_rules.compiler.dot import to_dot
from dtree_rules.compiler.text import to_text
from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.ensemble import Model
from dtree_rules.model.tree import Tree

# Dense enough for a slide, but scaled down past 50 inches so that a bitmap fits in memory.
FLAGS = {"svg": ["-Tsvg"], "png": ["-Tpng", "-Gdpi=144", "-Gsize=50,50"]}
NOTEBOOK_LINES = 40


def render(model: Model, form: Literal["svg", "png"], *, max_depth: int | None = None) -> bytes:
    """The contents of an image file. Without `max_depth`, as many levels as stay readable."""
    if form not in FLAGS:
        raise not_among("picture form", form, FLAGS)
    source = to_dot(model, max_depth=max_depth).encode()
    try:
        done = subprocess.run(["dot", *FLAGS[form]], input=source, capture_output=True, check=False)
    except FileNotFoundError:
        raise DtreeError(
            "Pictures need Graphviz's dot program on the PATH. Get it with `apt install graphviz`, "
            "`brew install graphviz`, `winget install graphviz` or `conda install graphviz`."
        ) from None
    except OSError as error:
        raise DtreeError(f"Cannot run Graphviz's dot program: {error.strerror}.") from None
    if done.returncode or not done.stdout:
        complaint = " ".join(done.stderr.decode(errors="replace").split())[:300]
        reason = complaint or f"it ended with status {done.returncode} and no picture."
        raise DtreeError(f"Graphviz's dot program failed: {reason}")
    return done.stdout


def mime_bundle(model: Tree) -> dict[str, str]:
    """What a notebook shows: the picture if it can be drawn, and the first rules."""
    lines = to_text(model).splitlines()
    if len(lines) > NOTEBOOK_LINES:
        lines[NOTEBOOK_LINES:] = ["… to_text gives the rest."]
    text = "\n".join(lines)
    try:
        return {"image/svg+xml": render(model, "svg").decode(), "text/plain": text}
    except DtreeError as error:
        return {"text/plain": f"{text}\n\n{error}"}
