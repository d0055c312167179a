"""Tokens that a program gives: lists of objects, and arrays of ids."""
