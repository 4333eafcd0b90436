"""Any upload → raw columns."""
