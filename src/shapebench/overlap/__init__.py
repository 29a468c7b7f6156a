"""From regions to spans, from spans to Jaccard distances, and from those to the cheapest matching."""
