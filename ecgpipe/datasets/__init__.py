"""Tables of beats: schemas, splits and storage."""
