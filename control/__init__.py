"""The doors through which people and programs reach the ledger."""
