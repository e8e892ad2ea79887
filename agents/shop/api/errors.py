"""Answering every error as a problem document."""

from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ..domain.refusals import Code, Problem, Refusal
from .access import problem_response

ERRORS = (Refusal, RequestValidationError, HTTPException, Exception)


async def answer_error(_: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return problem_response(error.problem)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5])
        return problem_response(Refusal(Code.invalid_request, "; ".join(faults)).problem)
    status = HTTPStatus(error.status_code if isinstance(error, HTTPException) else 500)
    if status is HTTPStatus.BAD_REQUEST:  # FastAPI's word for a body that it cannot decode
        return problem_response(Refusal(Code.invalid_request).problem)
    response = problem_response(Problem(title=status.phrase, status=status, code=status.name.lower()))
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response
