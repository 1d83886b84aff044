"""Databases, folders and manifests, as catalogues of records with their patients and labels."""
