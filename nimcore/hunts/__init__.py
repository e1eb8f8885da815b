"""Looking for a period while keeping only a prefix and a sliding window. See docs/hunting.md."""

from nimcore.engine.runs import replayer
from nimcore.hunts.checking import HuntCheck, check_hunt
from nimcore.hunts.running import find_hunt, hunt, hunt_inventory
from nimcore.values.hunts import Hunt

__all__ = ["Hunt", "HuntCheck", "check_hunt", "find_hunt", "hunt", "hunt_inventory", "replayer"]
