"""Finds files, unpacks them, and cuts them into blocks."""
