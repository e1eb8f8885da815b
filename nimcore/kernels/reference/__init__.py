"""Plain kernels that check stored values. They share no code with the fast ones."""
