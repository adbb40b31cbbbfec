from config.admin import home, organizations

__all__ = ["home", "organizations"]
