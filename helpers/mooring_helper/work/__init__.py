"""The code that agents work on."""
