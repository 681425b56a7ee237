"""Who has which thread, the inventory of threads, and reading them."""
