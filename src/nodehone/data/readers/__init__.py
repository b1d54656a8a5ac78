"""Users' edges, predictions, features and labels, as files or in memory.

``formats`` turns a source into an array or a :class:`~nodehone.data.readers.table.Table`, and
``given`` reads all sources together. The modules between them give each column its one role: its
heading is a hint, which its cells must bear out. What they assume goes to the ``Reading``'s notes.
"""
