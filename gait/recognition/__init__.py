"""Using a trained model: embed, enrol, identify, export."""
