"""Meshes cut by parallel rays. Importing any module here but `grid` loads numba."""
