"""The report's charts, as SVG that goes inside the page. Legends are HTML, which wraps."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from io import StringIO
from itertools import cycle
from typing import Concatenate, ParamSpec

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from deroman.flows.publish.report.timeline import Timeline
from deroman.models.arrays.ragged import Array

Arguments = ParamSpec("Arguments")

MAX_RANKED = 10

_WIDTH, _HEIGHT = 4.2, 2.1
"""Inches. Scaled to a phone's width, the text can still be read."""
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a51a3", "#999999")
_MAX_LABEL = 20
_STYLE = {
    # Text stays text, so that the browser shapes Arabic and finds fonts for every script.
    "svg.fonttype": "none",
    "svg.hashsalt": "deroman",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_KEY = Markup('<li><i style="background: {}"></i><bdi>{}</bdi></li>')

Legend = dict[str, str]
"""Each series' colour."""


def _svg(draw: Callable[Concatenate[Axes, Arguments], Legend]) -> Callable[Arguments, Markup]:
    def drawn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Markup:
        sink = StringIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own
            figure = Figure((_WIDTH, _HEIGHT), layout="constrained")
            legend = draw(figure.subplots(), *args, **kwargs)
            unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            figure.savefig(sink, format="svg", metadata=unsigned)
        keys = Markup().join(_KEY.format(colour, name) for name, colour in legend.items())
        svg = Markup("<svg" + sink.getvalue().partition("<svg")[2])
        return svg + Markup('<ul class="legend">{}</ul>').format(keys)

    return drawn


def _label(text: str) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= _MAX_LABEL else f"{text[: _MAX_LABEL - 1]}…"


def _legend(names: Collection[str], order: Sequence[str] = ()) -> Legend:
    """Those in `order` have the same colour in every chart."""
    colours = dict(zip(dict.fromkeys([*order, *names]), cycle(_COLOURS)))
    return {name: colours[name] for name in names}


def _stack(
    axes: Axes, positions: Array, width: float, series: Mapping[str, Array], legend: Legend
) -> Legend:
    bottom = np.zeros(len(positions))
    for name, values in series.items():
        some = values > 0
        axes.bar(positions[some], values[some], width, bottom[some], color=legend[name])
        bottom += values
    axes.set_ylim(0, 1.05 * bottom.max())
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return legend


@_svg
def over_time(axes: Axes, timeline: Timeline, order: Sequence[str]) -> Legend:
    bars = len(timeline.labels)
    ticks = range(0, bars, -(-bars // 3))
    axes.set_xticks(ticks, [timeline.labels[tick] for tick in ticks])
    axes.set(xlim=(-1, bars), ylabel=f"posts a {timeline.unit}")
    return _stack(axes, np.arange(bars), 0.85, timeline.series, _legend(timeline.series, order))


@_svg
def confidence(axes: Axes, posts: Mapping[str, Array]) -> Legend:
    bins = len(next(iter(posts.values())))
    axes.set(xlim=(0, 1), xlabel="confidence", ylabel="posts")
    return _stack(axes, (np.arange(bins) + 0.5) / bins, 0.9 / bins, posts, _legend(posts))


@_svg
def ranking(axes: Axes, labels: Sequence[str], values: Sequence[float], unit: str) -> Legend:
    bars = axes.barh(range(len(labels)), values, color=_COLOURS[0])
    axes.bar_label(bars, [f"{round(value, 1):,}" for value in values], padding=3)
    axes.set_yticks(range(len(labels)), map(_label, labels))
    axes.set(xlabel=unit, ylim=(len(labels) - 0.4, -0.6), xlim=(0, 1.2 * max(*values, 1)))
    return {}


@_svg
def likelihoods(axes: Axes, fits: Mapping[str, Sequence[float]]) -> Legend:
    legend = _legend(fits)
    for name, fit in fits.items():
        axes.plot(range(1, len(fit) + 1), fit, marker="o", color=legend[name])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(xlabel="EM iteration", ylabel="log-likelihood a word")
    return legend
