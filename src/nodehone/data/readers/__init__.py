"""Users' edges, predictions, features and labels, as files or in memory.

``formats`` turns a source into an array or a :class:`~nodehone.data.readers.table.Table`; the
other modules say what its columns mean. Whatever they assume, they append to ``notes``.
"""
