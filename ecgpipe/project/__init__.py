"""Make a project, and run its pipeline."""
