"""What crosses a door: fields, limits, refusals and keys. Standard library only.

It is sent to every host, so what `todo` imports of it must run on Python 3.9.
"""
