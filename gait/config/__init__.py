"""The config: its keys, the budgets, and reading it as people type it."""
