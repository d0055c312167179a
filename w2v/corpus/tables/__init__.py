"""Columns out of CSV, JSON Lines, Parquet and data frames, and their cells as keys."""
