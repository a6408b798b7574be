"""What every worker is doing, and what follows from it: readings, the chief, notifications."""
