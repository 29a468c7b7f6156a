"""Open and closed contours in the plane. `kind.Curve` is how the benchmark reaches all that is here."""
