"""Moving in and out. The client reads a file into `shape`, and one command writes it."""
