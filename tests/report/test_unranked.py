from fabricated import Score, fabricate

from nodehone.execution.rendering import render_all
from nodehone.store.records import Manifest


def test_the_report_shows_a_method_without_a_rank(tmp_path):
    failing = {"accuracy": 0.9, "coverage": 0.5, "expected_coverage": 0.9, "coverage_error": 0.01}
    scores = [Score("reckless", value, metric=metric) for metric, value in failing.items()]
    fabricate(tmp_path, [Score("sound", 0.5), *scores])
    assert [error for _, error in render_all(tmp_path, Manifest.read_all(tmp_path)) if error] == []
    assert "under-covers" in (tmp_path / "report.html").read_text(encoding="utf-8")
