"""Figures, tables and pages. They need the "plot" extra, which is loaded only when one is made."""

from .writer import save_figure_2, save_model_figure, write_report

__all__ = ["save_figure_2", "save_model_figure", "write_report"]
