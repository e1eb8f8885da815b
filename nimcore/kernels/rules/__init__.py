"""A user's own rules, which Numba compiles into the mex loop."""
