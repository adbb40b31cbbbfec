from orgs.admin import accounts, audit_log, people

__all__ = ["accounts", "audit_log", "people"]
