"""Other people's packages as methods. They need the "adapters" extra."""
