from console.admin import data, home, organizations

__all__ = ["data", "home", "organizations"]
