"""Hunting many games, which share the time, the cores and the budgets. See docs/hunting.md."""

from nimcore.campaigns.rows import Campaign, HuntRow, Standing
from nimcore.campaigns.running import hunt

__all__ = ["Campaign", "HuntRow", "Standing", "hunt"]
