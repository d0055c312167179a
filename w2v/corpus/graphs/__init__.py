"""Edges become a graph, and its walks a corpus."""
