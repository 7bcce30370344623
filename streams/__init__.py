"""What runs as a service: the Faust agents, counting, monitoring and the demo."""
