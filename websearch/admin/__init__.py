from websearch.admin import consent, site_lists

__all__ = ["consent", "site_lists"]
