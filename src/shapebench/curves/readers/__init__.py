"""Files of outlines. Tables and arrays of points, which any kind can use, are read by `io.formats`."""
