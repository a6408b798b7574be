"""Finding words in todos. A scan of `search_text` decides; on SQLite an index narrows it first."""
