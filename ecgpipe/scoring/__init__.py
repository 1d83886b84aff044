"""Measures, the bootstrap over patients, and cross-validation."""
