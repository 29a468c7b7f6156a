"""The built-in truths of surfaces. Each is frozen in NAME-3d.npz, and `model()` in NAME_3d.py made it.

The solids are drawn from anatomy and by eye. Only how much they vary, and their proportions, were set by
summary figures of real sets. Scores use the frozen files.
"""

DESCRIPTIONS = {
    "bump-3d": "a box with a hemisphere that slides over its top in two directions",
    "femur-3d": "a whole femur, with head, trochanters, bowed shaft and condyles",
    "hippocampus-3d": "a hippocampus, with a broad digitated head and a thin tail",
    "vertebra-3d": "a lumbar vertebra, with its canal and seven processes",
}

SUITES = {"surfaces": ("bump-3d", "hippocampus-3d", "femur-3d", "vertebra-3d")}
