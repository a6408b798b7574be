"""Who may open a page: sign-in links, short codes, the password and signed-in devices."""
