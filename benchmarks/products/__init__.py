"""One adapter for each product that the driver can load. `benchmarks/driver.py` has the contract."""
