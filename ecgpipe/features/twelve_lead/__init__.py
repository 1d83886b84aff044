"""The `twelve_lead` part: what a cardiologist reads from the median beat of a resting ECG."""
