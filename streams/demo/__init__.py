"""The demo: a broker, a worker, a producer and a reader in one process."""
