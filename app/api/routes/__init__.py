"""The calls, a file for each resource.

A function that takes `Resources` is the heavy part of a route, and runs in a helper process.
"""
