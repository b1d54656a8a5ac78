"""Coverage on a growing graph, by how the time of each node's evaluation is chosen."""

from nodehone.metrics.catalog import describe_metric

for _name, _title in {
    "coverage_on_arrival": "Coverage on arrival",
    "coverage_at_drawn_time": "Coverage at a time drawn in advance",
    "coverage_at_best_time": "Coverage at the time of the smallest set",
}.items():
    describe_metric(_name, _title, better=None, is_rate=True)
