from bn.views.display import Sheet

__all__ = ["Sheet"]
