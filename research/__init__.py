"""Reports, tables and watches: many ordinary replies under one plan."""
