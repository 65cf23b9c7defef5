def view() -> None:
    """x"""
