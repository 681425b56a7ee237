"""What is done to a sandbox: bringing work and logins in, reaching its ports, stopping and removing it."""
