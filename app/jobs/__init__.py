"""Fits as durable jobs.

In the API: `requests` reads a fit, `queue` stores it, and `waiting` sees it end.
In a worker: `engine` delivers it, `supervisor` watches it, and `child` runs it, by `fitting`,
in a process of its own.
"""
