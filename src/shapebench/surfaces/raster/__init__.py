"""Meshes cut by parallel rays. Importing any module here loads numba."""
