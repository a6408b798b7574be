"""The workspace: the owner's own pages, kept live."""
