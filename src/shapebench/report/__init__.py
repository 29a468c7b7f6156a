"""Figures, tables and pages. They need the "plot" extra, which is loaded only when one is made."""
