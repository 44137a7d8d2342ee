"""Each feature timed beside a fair baseline in the same run: `make bench`."""
