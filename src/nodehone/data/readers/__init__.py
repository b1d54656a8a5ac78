"""Users' edges, predictions, features and labels, as files or in memory.

``formats`` turns a source into a table, whose columns profile themselves. ``conventions`` says what
a heading suggests, a ``Resolver`` gives each column its role, and ``given`` reads all together.
"""
