"""The service under faults and load. These use the tests' processes, and made-up data."""
