"""A user's own shapes, put in correspondence by a method."""
