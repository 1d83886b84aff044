"""The `strip` part: what a reader of a rhythm strip looks for, in one lead of any scale, polarity and rate."""
