"""The HTTP API of the operator, the chief and workers."""
