"""Which model the workers serve, and how they change it while they run."""
