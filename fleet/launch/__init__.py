"""Getting a chat for a todo: plan, check, start and discover."""
