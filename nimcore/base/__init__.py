"""What any program needs: sizes, text, files, the machine's limits and long work."""
