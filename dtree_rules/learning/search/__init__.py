"""Short models: a local search at falling prices per condition, and the choice of a price."""
