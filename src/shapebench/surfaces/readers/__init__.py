"""Files of surfaces, and of landmarks on them. Tables and arrays of points are read by `io.formats`."""
