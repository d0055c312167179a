"""Answers that take many models: tuning, ensembles and comparisons."""
