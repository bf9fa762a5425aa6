"""The matplotlib backend: `plt.show()` puts figures in the cell's output."""

from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg

from kindling_runtime.display import show_figures

FigureCanvas = FigureCanvasAgg


def show(*args: Any, **kwargs: Any) -> None:
    show_figures()
