"""Recordings: fetching, catalogues of sources, file readers and the simulator."""
