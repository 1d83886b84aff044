"""Delimited text: some lines about the recording, perhaps a header, then one row for each sample."""
