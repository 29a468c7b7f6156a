"""The built-in truths of curves. Each is frozen in NAME.npz, and `model()` in NAME.py made it.

The outlines are drawn from anatomy and by eye, not fitted to data. Scores use the frozen files, which stay
the same whatever NumPy's random streams and LAPACK do.
"""

DESCRIPTIONS = {
    "bump": "a box with a half-disc that slides along its top",
    "callosum": "the corpus callosum in the midsagittal plane",
    "femur": "the upper femur from the front, cut across the shaft",
    "hand": "a hand with five articulated digits, cut at the wrist",
    "kidney": "a kidney from the front, cut at the hilum",
    "starfish": "five nearly equal arms, with a small knob as the one sure sign of the start",
    "vertebra": "a vertebra from above, with sharp processes",
}

SUITES = {
    "paper": ("kidney", "callosum", "femur"),
    "standard": ("kidney", "callosum", "femur", "bump", "hand", "vertebra", "starfish"),
}
