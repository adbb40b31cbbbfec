"""Projects, their files, and the approvals that guard them."""
