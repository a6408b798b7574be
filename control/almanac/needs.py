def count() -> str:
    return ""
