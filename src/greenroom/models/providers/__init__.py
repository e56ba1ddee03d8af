"""One module for each kind of server. Wire data becomes a Completion or a ModelError here, and nowhere else.

A kind's module has `connect(endpoint, model, context)`, which gives a `Provider`.
"""
