"""A worker's calls, the messages that it is sent, and every text that it reads."""
