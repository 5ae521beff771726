"""The `dtree-rules` command as a process of its own, which `python -m dtree_rules` starts too."""

import gc
import os


def run() -> int:
    # Nearly all that the imports make lives to the end, so looking for garbage in it is wasted.
    gc.set_threshold(500_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and we need none
    from dtree_rules.cli import main

    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    raise SystemExit(run())
