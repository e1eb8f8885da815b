"""Octal games and Grundy's game."""
