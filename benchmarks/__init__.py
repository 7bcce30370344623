"""Long runs against Apache Kafka: faults, soak and recovery."""
