"""Tools that are Python functions. Their signatures and docstrings give the schema."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import docstring_parser
from pydantic import ConfigDict, JsonValue, ValidationError, create_model
from pydantic_core import to_jsonable_python

from router.errors import BadArguments, causes
from router.messages import Values
from router.tools.call import Call


class PythonHandler:
    """A plain function runs in a thread, which a timeout abandons but cannot stop."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._is_async = function, inspect.iscoroutinefunction(function)
        hints = get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters
        if untyped := [name for name in parameters if name not in hints]:
            raise ValueError(f"{function.__name__} needs a type annotation on `{untyped[0]}`")
        self._call_names = [name for name in parameters if hints[name] is Call]
        fields: dict[str, Any] = {
            name: (hints[name], ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in parameters.items()
            if name not in self._call_names
        }
        self._arguments = create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        self.description = " ".join((docstring.description or "").split())
        schema = self._arguments.model_json_schema()
        del schema["title"]
        described = {param.arg_name: param.description for param in docstring.params}
        for name, field in schema["properties"].items():
            field.pop("title", None)
            if description := described.get(name):
                field.setdefault("description", description)
        self.schema: Values = schema

    async def __call__(self, call: Call, arguments: Values) -> JsonValue:
        try:
            typed = vars(self._arguments.model_validate(arguments)) | dict.fromkeys(self._call_names, call)
        except ValidationError as error:
            raise BadArguments(causes(error), next(map(str, error.errors()[0]["loc"]), None)) from error
        if self._is_async:
            result = await self._function(**typed)
        else:
            result = await asyncio.to_thread(self._function, **typed)
        plain: JsonValue = to_jsonable_python(result)
        return plain
