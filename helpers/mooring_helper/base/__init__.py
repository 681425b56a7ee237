"""What every other folder may use: documents, errors, durable files and the ledger."""
