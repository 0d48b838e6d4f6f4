"""Speed and memory, measured against real servers on loopback. See docs/benchmarks.md."""
