"""The ways in which a request is refused. A message names the cause and the way out."""


class Refused(Exception):
    status = 400
    code = "bad_request"

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.message = message
        self.details = details

    def as_json(self) -> dict[str, object]:
        return {"error": {"code": self.code, "message": self.message, **self.details}}


class Unauthorized(Refused):
    status = 401
    code = "unauthorized"


class Forbidden(Refused):
    status = 403
    code = "forbidden"


class NotFound(Refused):
    status = 404
    code = "not_found"


class Conflict(Refused):
    status = 409
    code = "conflict"


class TooLarge(Refused):
    status = 413
    code = "too_large"


class KeyReused(Refused):
    status = 422
    code = "key_reused"


class Busy(Refused):
    status = 503
    code = "busy"
