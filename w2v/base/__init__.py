"""What every layer uses, and what the two devices are asked to do."""
