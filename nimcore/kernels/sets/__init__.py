"""Many finite subtraction sets at once.

`sets` is always a table of 32-bit members with an ascending row for each set. A member may
repeat, which is how a small set fills its row.
"""

# Values then stay below 63, so that a word holds the values of a heap's options.
MOST_MEMBERS = 62
# With a larger move, the kernels for a single game are as quick.
LARGEST_MOVE = 1 << 12
# A set that needs more heaps than this is left to them too.
MOST_HEAPS = 1 << 17
