"""What tuning chose for each refiner, and what it cost."""

from collections.abc import Iterator

from nodehone.report.exhibits import Exhibit, exhibits
from nodehone.report.figures._refinement import Slice, curve_slices, slices
from nodehone.report.numbers import significant_text
from nodehone.report.reader import ExperimentReader
from nodehone.report.tables import Table, TableCell


@exhibits
def selected_parameters(reader: ExperimentReader) -> Iterator[Exhibit]:
    if reader.task != "refine":
        return
    for chosen in slices(
        reader,
        "SELECT dataset, backbone, corruption, severity, method, key AS parameter, "
        "median(value::DOUBLE) AS median, avg((value::DOUBLE = 0)::INTEGER) AS zeros "
        "FROM parameters, json_each(params) WHERE experiment = $experiment "
        "AND type IN ('DOUBLE', 'BIGINT', 'UBIGINT') GROUP BY ALL ORDER BY ALL",
    ):
        table, caption = _parameters_table(chosen), "Medians over splits, seeds and draws."
        if table.shows("%"):
            caption += " In brackets is the share of searches that chose exactly 0."
        yield chosen.exhibit("selected_parameters", caption, table)


def _parameters_table(chosen: Slice) -> Table:
    datasets = chosen.names("dataset")
    body: list[list[TableCell]] = []
    for severity in chosen.extremes:
        for method in chosen.names("method"):
            for name, rows in chosen.where(severity=severity, method=method).groupby("parameter"):
                cells = {
                    dataset: _rounded(median) + (f" ({zeros:.0%})" if zeros else "")
                    for dataset, median, zeros in rows[["dataset", "median", "zeros"]].to_numpy()
                }
                labels = [chosen.rung(severity), method, str(name)]
                body.append([*labels, *(cells.get(dataset, "") for dataset in datasets)])
    header = ["Inputs", "Method", "Parameter", *datasets]
    return Table("Selected parameters", header, body, text_columns=3)


@exhibits
def run_time(reader: ExperimentReader) -> Iterator[Exhibit]:
    for timed in curve_slices(reader, "seconds_to_apply", "seconds_a_step"):
        searches = reader.query(
            "SELECT dataset, method AS series, sum(cpu_seconds / cells) / count(*) AS seconds "
            "FROM runs JOIN (SELECT job, count(DISTINCT (severity, draw)) AS cells "
            "FROM stored.metric_rows GROUP BY job) USING (job) "
            "WHERE experiment = $experiment AND backbone = $backbone GROUP BY ALL",
            backbone=timed.backbone,
        )
        times = 1000 * timed.rows.pivot_table("y", ["dataset", "series"], "curve")
        times["search"] = searches.set_index(["dataset", "series"]).seconds
        times = times.reindex(columns=["search", "seconds_to_apply", "seconds_a_step"])
        body: list[list[TableCell]] = [
            [dataset, method, *map(_rounded, times.loc[dataset].loc[method].to_numpy().tolist())]
            for dataset in timed.names("dataset")
            for method in timed.names("method", among="series")
            if (dataset, method) in times.index
        ]
        header = ["Data set", "Method", "Search (s)", "Apply (ms)", "One step (ms)"]
        yield timed.exhibit(
            "run_time",
            "CPU time, summed over threads. Search is a job's time for each severity and draw; the "
            "row of none shows its fixed cost. Apply is one call with the parameters tuned at the "
            "worst severity. Both it and the step are in float64. Mean over splits.",
            Table("Run time", header, body, text_columns=2),
        )


def _rounded(value: float) -> str:
    return significant_text(value, 2)
