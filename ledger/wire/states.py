"""The states that an assignment can leave, and where to."""

TRANSITIONS: dict[str, tuple[str, ...]] = {
    "prepared": ("awaiting_session", "failed", "cancelled"),
    "awaiting_session": ("enrolling", "failed", "expired", "cancelled"),
    "enrolling": ("dispatched", "failed", "expired", "cancelled"),
    "dispatched": ("resolved", "declined", "expired", "cancelled"),
}
ACTIVE_STATES = tuple(TRANSITIONS)
