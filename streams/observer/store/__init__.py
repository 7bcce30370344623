"""What the Observer keeps: SQLite for the record, and columns in memory for counting."""
