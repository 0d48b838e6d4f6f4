"""Real rate limiters on loopback."""
