"""Pacing, outcome tracking, feeds, progress and the summary."""
