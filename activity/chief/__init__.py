"""Seeing to it that an owed result is not forgotten."""
