"""Studies: truths × methods × repeats, stored cell by cell and ranked."""
