"""Every change to the ledger. A command is one transaction, with no I/O inside it."""
