"""The narrow door for Pippa and Telegram: seven actions, cut to the size of a chat message."""
