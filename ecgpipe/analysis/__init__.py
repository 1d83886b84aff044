"""A recording's beats, findings and page: all that `ecgpipe predict` does."""
