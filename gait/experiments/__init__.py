"""Scoring a trained model on other data, and comparing runs."""
