"""Training on several ranks: each trains a replica on its share, and they merge their changes."""
