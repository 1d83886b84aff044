"""One generation loop and the operators. Knows nothing of ECGs or networks."""
