"""A worker's own terminal, for the workspace's page and for `coop attach`."""
