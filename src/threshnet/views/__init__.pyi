from .attractors import plot_attractors, plot_trajectory, plot_transients
from .ensembles import plot_ensemble
from .flow import plot_flow
from .html_report.page import report
from .html_report.survey import Survey
from .memories import plot_phase_diagram
from .perturbations import plot_derrida, plot_robustness, plot_screen
from .phenotypes import plot_phenotypes
from .portrait import plot_phase_portrait
from .saving import save_plot
from .tables import attractor_table, text_table
from .time_courses import plot_activity, plot_overlaps, plot_stationary
from .wiring import plot_weights, plot_wiring

__all__ = [
    "Survey",
    "attractor_table",
    "plot_activity",
    "plot_attractors",
    "plot_derrida",
    "plot_ensemble",
    "plot_flow",
    "plot_overlaps",
    "plot_phase_diagram",
    "plot_phase_portrait",
    "plot_phenotypes",
    "plot_robustness",
    "plot_screen",
    "plot_stationary",
    "plot_trajectory",
    "plot_transients",
    "plot_weights",
    "plot_wiring",
    "report",
    "save_plot",
    "text_table",
]
