"""From polygons to spans: on strips for a matching, and on scanlines for the proved matrix."""
