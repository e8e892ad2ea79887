"""What a user of the release would find broken. Each function yields one line for each break, and allows additions."""

PROSE = {"title", "description", "examples", "$defs"}
LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")


def in_data(old, new, where):
    """An answer may have gained fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from in_data(value, new[key], f"{where}.{key}") if key in new else [f"{where}.{key} is gone"]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from in_data(*pair, f"{where}[{place}]")
    elif old != new:
        yield f"{where} was {old!r}, and is {new!r}"


def expanded(schema, document, within=()):
    """A JSON Schema without its prose and with its references written out, since neither is seen on the wire."""
    if not isinstance(schema, dict):
        return schema
    result = {}
    if reference := schema.get("$ref"):
        if reference in within:
            return {"recurs": within[::-1].index(reference)}
        target = document
        for key in reference.split("/")[1:]:
            target = target[key]
        result = expanded(target, document, (*within, reference))
    for key, value in schema.items():
        if key in ("properties", "patternProperties"):
            result[key] = {name: expanded(inner, document, within) for name, inner in value.items()}
        elif key in ("anyOf", "oneOf"):
            result["anyOf"] = [expanded(inner, document, within) for inner in value]
        elif key in ("items", "additionalProperties", "propertyNames"):
            result[key] = expanded(value, document, within)
        elif key in ("required", "enum"):
            result[key] = sorted(value, key=str)
        elif key not in PROSE | {"$ref"}:
            result[key] = value
    return result


def in_schema(old, new, where, *, accepted):
    """Between expanded schemas: of what the desk accepts, or else of what it answers. An enum may grow in both."""
    if "default" in old and accepted and new.get("default", old["default"]) != old["default"]:
        yield from in_data(old["default"], new["default"], f"the default of {where}")
    olds, news = _alternatives(old), _alternatives(new)
    for one in olds:
        alike = [other for other in news if other.get("type") == one.get("type") or (accepted and "type" not in other)]
        tried = [list(_in_alternative(one, other, where, accepted)) for other in alike]
        if tried:
            yield from min(tried, key=len)
        elif accepted or one.get("type") != "null":
            yield f"{where} can no longer be {one.get('type', 'anything')}"
    kinds = {one.get("type") for one in olds}
    if not accepted and None not in kinds:
        yield from (f"{where} can now be {one.get('type')}" for one in news if one.get("type") not in kinds)


def _alternatives(schema):
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    return [one for inner in schema["anyOf"] for one in _alternatives(inner)] if "anyOf" in schema else [schema]


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _in_alternative(old, new, where, accepted):
    for group in ("properties", "patternProperties"):
        for name, inner in old.get(group, {}).items():
            if name in new.get(group, {}):
                yield from in_schema(inner, new[group][name], f"{where}.{name}", accepted=accepted)
            else:
                yield f"{where}.{name} is gone"
    for key in ("items", "additionalProperties", "propertyNames"):
        before, after = ({} if (inner := schema.get(key, True)) is True else inner for schema in (old, new))
        if after is False and before is not False and accepted:
            yield f"{where} no longer takes other keys"
        elif before is not False and after is not False and (before or (after and accepted)):
            yield from in_schema(before, after, f"{where}[]", accepted=accepted)
    if _values(new) is not None:
        yield from (f"{where} can no longer be {value!r}" for value in _values(old) or () if value not in _values(new))
    before, after = set(old.get("required", ())), set(new.get("required", ()))
    if not accepted:
        yield from (f"{where}.{name} may now be missing" for name in sorted(before - after))
        return
    yield from (f"{where}.{name} is now required" for name in sorted(after - before))
    if _values(old) is None and _values(new) is not None:
        yield f"{where} is now one of {_values(new)}"
    for key in (*LOWER, *UPPER, "pattern", "format"):
        if key in new and old.get(key) != new[key]:
            looser = key in old and ((key in LOWER and new[key] < old[key]) or (key in UPPER and new[key] > old[key]))
            if not looser:
                yield f"{where} now has {key} {new[key]!r}"


def in_api(old, new):
    """Between OpenAPI documents."""
    for path, methods in old["paths"].items():
        for method, operation in methods.items():
            where = f"{method.upper()} {path}"
            if (today := new["paths"].get(path, {}).get(method)) is None:
                yield f"{where} is gone"
                continue
            yield from in_schema(_request(operation, old), _request(today, new), where, accepted=True)
            yield from in_schema(_responses(operation, old), _responses(today, new), where, accepted=False)
            if today.get("security") and not operation.get("security"):
                yield f"{where} now needs a token"


def _request(operation, document):
    """Its parameters and its body, as the schema of one object."""
    inputs = {f"{parameter['in']}:{parameter['name']}": parameter for parameter in operation.get("parameters", ())}
    if body := operation.get("requestBody"):
        inputs |= {f"body:{media}": body | content for media, content in body["content"].items()}
    return {
        "properties": {name: expanded(given.get("schema", {}), document) for name, given in inputs.items()},
        "required": [name for name, given in inputs.items() if given.get("required")],
    }


def _responses(operation, document):
    """Its answers by status and media type, as the schema of one object."""
    answers = {}
    for status, response in operation["responses"].items():
        bodies = {media: expanded(c.get("schema", {}), document) for media, c in response.get("content", {}).items()}
        answers[status] = {"properties": bodies}
    return {"properties": answers}


def in_commands(old, new):
    for command, inputs in old.items():
        if command not in new:
            yield f"{command} is gone"
            continue
        for name, today in new[command].items():
            if today["required"] and not inputs.get(name, {}).get("required"):
                yield f"{command} now needs {name}"
        for name, was in inputs.items():
            if (today := new[command].get(name)) is None:
                yield f"{command} {name} is gone"
                continue
            for key in ("takes_a_value", "repeats", "default", "variable"):
                if today[key] != was[key] and (was[key] or key == "takes_a_value"):
                    yield f"{command} {name}: {key} was {was[key]!r}, and is {today[key]!r}"
            if today["choices"] and not (was["choices"] and set(was["choices"]) <= set(today["choices"])):
                yield f"{command} {name} now takes only {today['choices']}"


def in_signature(old, new, where):
    """Every call that bound to the old signature must bind to the new one, and mean the same."""
    if new is None:
        yield f"{where} is gone"
    elif old.get("async") != new.get("async"):
        yield f"{where} is no longer the same kind of thing (a value, a function or a coroutine function)"
    elif old:
        unmatched = list(new["parameters"])
        for place, was in enumerate(old["parameters"]):
            today = next((p for n, p in enumerate(new["parameters"]) if _stands_for(p, n, was, place)), None)
            if today is None:
                yield f"{where} no longer takes `{was['name']}` as it did"
                continue
            unmatched.remove(today)
            if not was["required"] and (today["required"] or was["default"] not in (None, today["default"])):
                yield f"{where}: the default of `{was['name']}` has changed"
        yield from (
            f"{where} now needs `{p['name']}`" for p in unmatched if p["required"] and p["kind"] not in VARIADIC
        )


def _stands_for(today, new_place, was, old_place):
    if was["kind"] == "POSITIONAL_ONLY":
        return today["kind"] in POSITIONAL and new_place == old_place
    if was["kind"] == "POSITIONAL_OR_KEYWORD":
        return (today["kind"], today["name"], new_place) == (was["kind"], was["name"], old_place)
    if was["kind"] == "KEYWORD_ONLY":
        return today["kind"] in ("KEYWORD_ONLY", "POSITIONAL_OR_KEYWORD") and today["name"] == was["name"]
    return today["kind"] == was["kind"]
