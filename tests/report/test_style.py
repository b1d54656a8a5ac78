from itertools import combinations

import matplotlib as mpl

from nodehone.report.style import STYLE, finish, panels

LONG = "a_graph_with_a_very_long_name_that_nobody_shortened, and its backbone too"


def test_long_names_overprint_nothing_and_every_label_reaches_the_legend():
    labels = ["_mine", "plain", *(f"{LONG} {number}" for number in range(8))]
    with mpl.rc_context(STYLE):
        figure, grid = panels([LONG] * 3)
        for label in labels:
            grid[0].errorbar([0, 1], [0, 1], 0.1, label=label)
        grid[1].plot([0, 1])
        finish(figure, "x", "y").draw_without_rendering()
    (legend,) = figure.legends
    assert [text.get_text() for text in legend.get_texts()] == labels
    boxes = [artist.get_window_extent() for artist in (legend, *(axes.title for axes in grid))]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(box.x0 >= 0 and box.x1 <= figure.bbox.x1 for box in boxes)
