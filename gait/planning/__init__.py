"""What a run will do, worked out from its config and data without importing torch."""
