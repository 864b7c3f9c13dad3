"""Speed and size, measured by `make bench`. docs/performance.md gives the methods."""
