"""Recommending: counting a log, fitting a few weights, and ranking what may come next."""
