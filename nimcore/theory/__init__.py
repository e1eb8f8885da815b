"""Periods and their proofs, the sparse space, and plain search."""
