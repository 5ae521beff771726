"""`python -m dtree_rules` is the `dtree-rules` command."""

from dtree_rules.cli import main

raise SystemExit(main())
