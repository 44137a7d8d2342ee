"""Running jobs: keys, the cache, workers and the lock. It knows no model or data set."""
