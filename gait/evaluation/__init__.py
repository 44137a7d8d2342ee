"""The one matcher, and the protocols and metrics built on it."""
