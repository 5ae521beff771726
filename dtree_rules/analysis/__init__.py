"""Questions about finished models: why this answer, how good, and what changed."""
