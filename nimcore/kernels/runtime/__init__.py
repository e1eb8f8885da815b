"""What all kernels share: compiling, vectors, memory and threads."""
