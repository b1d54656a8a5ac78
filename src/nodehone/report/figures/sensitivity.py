"""PtS's accuracy as each of its parameters leaves the tuned value."""

from collections.abc import Iterator
from dataclasses import replace

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import accuracies, curve_slices, mark_zero
from nodehone.report.reader import ExperimentReader
from nodehone.report.style import finish, line_styles

_TITLES = {
    "sensitivity_sharpen": "Sharpening η",
    "sensitivity_restart": "Restart α",
    "sensitivity_steps": "Steps K",
}


@exhibits
def sensitivity(reader: ExperimentReader) -> Iterator[Exhibit]:
    for whole in curve_slices(reader, *_TITLES):
        tuned = accuracies(reader)
        for method in whole.names("method", among="series"):
            curves = replace(whole, rows=whole.where(series=method))
            datasets = curves.names("dataset")
            styles = line_styles(datasets)
            figure, grid = curves.grid(list(_TITLES.values()), sharey="row")
            for row, severity in zip(grid, curves.extremes, strict=True):
                for axes, curve in zip(row, _TITLES, strict=True):
                    values = sorted(curves.where(curve=curve).x.unique())
                    for dataset in datasets:
                        points = curves.where(severity=severity, curve=curve, dataset=dataset)
                        change = 100 * points.y - tuned[method][curves.backbone, severity, dataset]
                        axes.plot(change.to_numpy(), label=dataset, **styles[dataset])
                    axes.set_xticks(range(len(values)), [f"{value:g}" for value in values])
                    mark_zero(axes)
            yield curves.exhibit(
                f"sensitivity_of_{method}",
                f"Test accuracy of {method} as one parameter moves and the others stay as they "
                "were tuned, less its tuned accuracy. Mean over splits.",
                finish(figure, "Value (evenly spaced)", "Change in accuracy (points)"),
            )
