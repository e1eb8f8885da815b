"""A file for each family of games: its spec, its moves and its theorems."""
