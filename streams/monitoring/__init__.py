"""What operators watch: metrics, health checks and logs."""
