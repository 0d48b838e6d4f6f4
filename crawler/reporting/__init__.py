"""What a run tells its user: progress, the summary and the report."""
