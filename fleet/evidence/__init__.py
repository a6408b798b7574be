"""What Coop itself observes of a result: commits, tokens, and the project's check."""
