"""The kind of shape that is a surface in 3D: meshes, their volumes, and points placed on them."""
