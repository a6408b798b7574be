"""The model pages, where the owner reads every table and corrects the ledger by commands."""
