"""Everything about training that is the same on both devices."""
