"""Talking to Kafka: connections, topics, sending, reading, and Faust agents that lose nothing."""
