"""Features that span apps: the admin's home, the operator's pages, the export, the commands and the demo."""
