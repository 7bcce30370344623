"""Fine-tuning: examples, losses, the loop and its checkpoints."""
