from console.admin import data, home, organizations, own_model

__all__ = ["data", "home", "organizations", "own_model"]
