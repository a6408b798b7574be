"""What each watched chat is doing, read from its vendor's records."""
