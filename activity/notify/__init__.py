"""What the owner is told: the inbox that he reads, and the outbox that reaches him."""
