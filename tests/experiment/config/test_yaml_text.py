import pytest

from r2mkl.core.errors import InputError
from r2mkl.experiment.config.yaml_text import dump, parse


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e-3", 0.001),
        ("no", "no"),
        ("010", 10),
        ("'010'", "010"),
        ("1:30", "1:30"),
        ("2001-02-03", "2001-02-03"),
        ("1..60", "1..60"),
        ("true", True),
        ("", None),
        ("-.inf", float("-inf")),
    ],
)
def test_scalars_follow_yaml_1_2(text, value):
    parsed = parse(f"key: {text}", "here")[0]["key"]
    assert (parsed, type(parsed)) == (value, type(value))


def test_what_is_dumped_reads_back_the_same():
    value = {"text": ["1e-3", "010", "09", "no", "", "null", "±"], 0: [1e-7, 1e22, 3, None, True]}
    assert parse(dump(value), "here")[0] == value


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "here, line 3: the key 'a' is already given on line 1"),
        ("a: 1\nb: [1, 2\nc: 3", "here, line 3: not valid YAML"),
        ("a: !!python/object/apply:os.getcwd []", "tags"),
        ("a: &loop [*loop]", "nested too deeply"),
        (ALIAS_BOMB, "more than 100,000 values"),
    ],
    ids=["repeated key", "syntax", "tag", "loop", "aliases"],
)
def test_faults(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, "here")
