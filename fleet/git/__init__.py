"""What a checkout holds, whose commits they are, and publishing them."""
