"""The callers' side of the doors. Nothing here imports Django."""
