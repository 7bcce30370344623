"""InsightNet beside flan-t5-small in other runtimes, on the same reviews and cores."""
