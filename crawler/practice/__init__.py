"""The small site that a first run crawls."""
