"""The ledger as a whole: migrating, backing up, restoring and moving it."""
