"""Multi-view gait recognition."""
