"""What a run tells its user: progress, the summary, the report and exports."""
