from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from router.contract.compatibility import narrowings

VALUES = [None, True, -1, 0, 1, 1.5, 2, 3, "", "a", "ab", "abc", [], [1], ["a"], [1, 1], [0, "ab"]]
bound = st.integers(0, 2)
plain = st.fixed_dictionaries(
    {},
    optional={
        "type": st.sampled_from(["integer", "number", "string", "array", ["string", "null"]]),
        **dict.fromkeys(("minimum", "exclusiveMinimum", "maximum", "maxLength", "minItems"), bound),
        "enum": st.sampled_from([[1], [1, "a"]]),
    },
)
schemas = plain | st.builds(lambda items: {"items": items}, plain) | st.builds(lambda *o: {"anyOf": [*o]}, plain, plain)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(schemas, schemas)
def test_what_passes_as_harmless_refuses_nothing_that_was_accepted(old, change):
    assert not narrowings(old, old)
    for new in (change, old | change):
        was, now = Draft202012Validator(old), Draft202012Validator(new)
        if any(was.is_valid(value) and not now.is_valid(value) for value in VALUES):
            assert narrowings(old, new)
