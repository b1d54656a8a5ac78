"""Which two columns of a table of edges hold their ends."""

import re
from collections.abc import Sequence

from nodehone.core.errors import InputError, listed
from nodehone.data.readers.ids import as_option, is_row_name, two_readings
from nodehone.data.readers.nodes import Nodes
from nodehone.data.readers.table import Table, key_of
from nodehone.data.readers.text import adjacency_list_error

_SUFFIX = r"_?(node)?_?(id|idx|index)?"
# Neo4j heads them :START_ID(Kind) and :END_ID(Kind).
_SOURCE = re.compile(rf"(source|src|from|subject|citing){_SUFFIX}|(node|id)_?1|start_id\w*")
_TARGET = re.compile(
    rf"(target|dst|dest|destination|to|object|cited){_SUFFIX}|(node|id)_?2|end_id\w*"
)
# These also head times, row numbers and much else.
_MAY_BE_SOURCE = re.compile(rf"(head|start|u|row){_SUFFIX}")
_MAY_BE_TARGET = re.compile(rf"(tail|end|v|col){_SUFFIX}")
_OUT_OF, _INTO = re.compile(r"(source|src|from)_"), re.compile(r"(target|dst|to)_")
_NO_END = re.compile(
    r"(edge_?)?(weight|relation|rel|predicate|type|label|key|count|rating|value|data)(_\w+)?"
    r"|edge_?id|time(stamp)?|ts?|w|year|date"
)


def names_ends(header: list[str]) -> bool:
    keys = list(map(key_of, header))
    pairs = ((_SOURCE, _MAY_BE_SOURCE), (_TARGET, _MAY_BE_TARGET))
    return all(any(pattern.fullmatch(key) for pattern in pair for key in keys) for pair in pairs)


def ends_in(table: Table, nodes: Nodes, named: dict[str, list[int]]) -> Sequence[int]:
    """The columns of the sources and of the targets."""
    if named["source"] and named["target"]:
        return named["source"][0], named["target"][0]
    free = [
        c
        for c in range(table.width)
        if c not in (*named["ignore"], *named["weight"], *named["relation"])
    ]
    if len(free) < 2:
        raise InputError(
            f"{table.place(0)} has one column ({listed(table.row(0))}); give each edge two node "
            "ids, separated by a comma, a semicolon, a tab or spaces."
        )
    keys = list(map(key_of, table.header or [""] * table.width))
    if not names_ends(keys) and table.width > 4 and table.width - len(nodes) in (0, 1):
        raise InputError(
            f"{table.name} has a column for each node, like an adjacency matrix; save one edge "
            "a row, under the header source,target."
        )
    held = [c for c in free if nodes.share_among(table.sample(c)) >= 0.5]

    def headed(role: str, among: list[int], *patterns: re.Pattern[str]) -> list[int]:
        found = (c for pattern in patterns for c in among if pattern.fullmatch(keys[c]))
        return [*named[role], *found][:1]

    def by_name(among: list[int]) -> list[int]:
        sources = headed("source", among, _SOURCE, _MAY_BE_SOURCE)
        return sources + headed("target", among, _TARGET, _MAY_BE_TARGET)

    if len(sure := {*headed("source", held, _SOURCE), *headed("target", held, _TARGET)}) == 2:
        return by_name(list(sure))
    plain = [c for c in free if not (c in table.find(is_row_name) or _NO_END.fullmatch(keys[c]))]
    usual = next(c for c in (by_name(held), by_name(free), plain, free) if len(set(c)) > 1)[:2]
    if len(free) > 2:
        usual = _by_cells(table, nodes, usual, [c for c in plain if c in held])
    if not {*named["source"], *named["target"]} <= set(usual):
        raise InputError(f"`columns` names one end of the edges in {table.name}; name both.")
    backwards = bool(_INTO.match(keys[usual[0]]) and _OUT_OF.match(keys[usual[1]]))
    backwards |= usual[1] in named["source"] or usual[0] in named["target"]
    return usual[::-1] if backwards else usual


def _by_cells(table: Table, nodes: Nodes, usual: list[int], held: list[int]) -> list[int]:
    """The ``usual`` pair if nothing speaks against it. ``held`` are the columns that hold nodes.

    Weights and relations that are small numbers pass for nodes too, but for few of them.
    """
    texts = {c: table.text(c) for c in {*usual, *held}}
    share = {c: nodes.share_among(text.values) for c, text in texts.items()}
    spread = {c: len(text.values) for c, text in texts.items()}
    likely = [c for c in texts if share[c] == 1 or not texts[c].counts_rows]
    likely = [c for c in dict.fromkeys([*usual, *held]) if c in likely and share[c] >= 0.5]
    pair = likely[:2]
    widest = max((spread[c] for c in pair), default=0)
    if len(pair) < 2 or any(4 * spread[c] < widest for c in pair if c not in usual):
        return usual  # its unknown nodes will be named
    reach = {c: max(map(nodes.number_of, texts[c].values)) for c in likely}
    weaker = min(pair, key=spread.__getitem__)
    rivals = [
        c
        for c in likely[2:]
        if share[c] >= min(share[end] for end in pair)
        and 2 * spread[c] >= spread[weaker]
        and reach[c] >= 0.9 * reach[weaker]
    ]
    named = table.header and names_ends([table.header[c] for c in pair])
    if len(rivals) <= bool(named):
        return pair
    if not table.header and len(table) == len(nodes) == spread[pair[0]]:
        raise adjacency_list_error(table.name)
    other = rivals[:2] if named else [*({*pair} - {weaker}), rivals[0]]
    readings = [" and ".join(map(table.title, columns)) for columns in (pair, other)]
    example = f"{as_option(table, 'source', other[0])} and {as_option(table, 'target', other[1])}"
    raise two_readings(table, "the ends of the edges", readings, example)
