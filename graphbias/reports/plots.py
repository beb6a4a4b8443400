"""Plots in one style. They are drawn only when written, since matplotlib is slow to import."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import IO, Any

from graphs.support.atomic import atomic_path

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
_STYLE: Any = {
    "text.parse_math": False,  # A user's $ stays a dollar sign.
    "svg.fonttype": "none",
    "svg.hashsalt": "graphbias",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler('color', {list(COLOURS)})",
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Plot:
    """``draw`` is given an empty matplotlib figure of ``size`` inches."""

    title: str
    draw: Callable[[Any], None]
    size: tuple[float, float] = (7.0, 4.0)

    def svg(self) -> str:
        """An element to place in a page, with all text in it escaped."""
        file = StringIO()
        self._write(
            file, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
        svg = file.getvalue()[file.getvalue().index("<svg") :]
        # HTML needs no namespaces, and a page to be shared should hold no address.
        return re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg, count=2)

    def save(self, path: str | Path) -> None:
        """Write PNG, SVG or PDF, by the suffix."""
        with atomic_path(path) as draft:
            self._write(draft, dpi=150)

    def _write(self, file: Path | IO[str], **options: Any) -> None:
        from matplotlib import style
        from matplotlib.figure import Figure

        # From the defaults, since a matplotlibrc with text.usetex would hand users' text to LaTeX.
        with style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # A page uses the reader's fonts.
            figure = Figure(self.size, layout="constrained")
            self.draw(figure)
            figure.savefig(file, **options)
