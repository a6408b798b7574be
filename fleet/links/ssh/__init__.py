"""Reaching a fleet host as the user's own `ssh` would."""
