"""Reports and tables, as people and programs use them."""
