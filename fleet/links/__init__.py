"""One connection to each host."""
