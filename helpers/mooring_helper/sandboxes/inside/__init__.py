"""Programs that run inside a container. Each stands alone, since it is started by its path."""
