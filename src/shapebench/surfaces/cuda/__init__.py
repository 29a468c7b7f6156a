"""Measuring meshes on a GPU. Grids are planned, and errors judged, by the code in `raster`."""
