"""The rows about single nodes. They have a page of their own, since a report gets passed on."""

from nodehone.report.html.section import Block, Section
from nodehone.report.numbers import significant_text
from nodehone.report.tables import Table
from nodehone.store.database import Connection
from nodehone.store.recommendation import Recommendation

_CHANGES_WRITTEN = 200


def changes_section(connection: Connection, found: Recommendation) -> Section:
    if found.classes:
        title, header = "Changed predictions", ["Node", "Before", "Now", "Label", "Confidence (%)"]
        order, sql = (
            "the surest",
            "SELECT node, prediction_before, prediction, coalesce(label, ''), "
            "printf('%.1f', 100 * confidence) FROM predictions "
            "WHERE prediction <> prediction_before "
            "ORDER BY label IS NOT NULL, confidence DESC, node",
        )
    else:
        title, header = "Changed values", ["Node", "Before", "Now", "Low", "High", "Label"]
        order, sql = (
            "the largest",
            "SELECT node, prediction_before, prediction, low, high, label FROM predictions "
            "WHERE prediction <> prediction_before "
            "ORDER BY label IS NOT NULL, abs(prediction - prediction_before) DESC, node",
        )
    changed = connection.execute(sql).fetchall()
    if not found.classes:
        changed = [(node, *(significant_text(v, 5) for v in values)) for node, *values in changed]
    caption = (
        f"All {len(changed):,} changes: unlabelled nodes come first, and among them {order}. "
        "Type an id to find its node."
    )
    shown = list(map(list, changed[:_CHANGES_WRITTEN]))
    table = Table(title, header, shown, 4 if found.classes else 1)
    caption = caption if changed else "No prediction changes."
    return Section("Changes", [Block(caption, table, more=changed[len(shown) :])])
