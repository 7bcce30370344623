"""The stateful role: insight events in, exact windowed counts out."""
