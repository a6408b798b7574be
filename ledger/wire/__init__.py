"""What crosses a door: fields, limits, refusals and keys. Standard library only."""
