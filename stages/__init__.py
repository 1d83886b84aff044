"""One entry point per DVC stage."""
