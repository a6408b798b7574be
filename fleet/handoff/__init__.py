"""Getting a todo to a chat and its result back. Facts are gathered here, outside any command."""
