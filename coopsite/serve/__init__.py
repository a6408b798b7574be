"""`coop serve`: a supervisor, and the web server, task cluster and heartbeat that it runs."""
