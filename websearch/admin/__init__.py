from websearch.admin import consent, privacy, site_lists

__all__ = ["consent", "privacy", "site_lists"]
