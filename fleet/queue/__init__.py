"""Starting todos when they are ready and there is a place for them."""
