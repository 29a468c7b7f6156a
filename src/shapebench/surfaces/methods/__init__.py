"""The built-in methods for surfaces."""
