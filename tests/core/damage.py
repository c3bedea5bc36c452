"""Seeded damage to the files that people edit, copy and save again."""

import copy
import json
import re

import yaml

NUMBERS = (
    *("0", "-1", "1", "2", "0.5", "1e-9", "1e-320", "-0.0", "1e9", "1e18", "1e308", "-1e308"),
    *("9" * 10, "9" * 30, "9" * 5000, "nan", "inf", "-inf", "1,5", "0x10", "1_0", "٣"),
)
TEXTS = (
    *(
        "",
        " ",
        "a" * 150,
        "a" * 300,
        "e\u0301 ไทย 👁️",
        "\u202ea",
        "a\nb",
        "a\tb",
        "\x1b[31m",
        "\x85",
    ),
    *("a/b", "a\\b", ".", "..", "CON", "a:b", "*", "[", "{0}", "%s", "$x^{$", "=1+1", "<b>", "a=b"),
    *("true", "no", "null", "010", "-", "a, b", "'", '"', "#"),
)
_STRUCTURES = (None, [], {}, [[]], [None], {"a": {"b": 1}}, [1, 2], True, "\0", "\ud800")
_YAML = (
    *("&a ", "*a ", "&a [*a] ", "<<: ", "<<: *a\n", "!!set ", "!!binary ", "!x ", "? ", "- ", "| "),
    *(
        "---\n",
        "...\n",
        "%YAML 9.9\n",
        "\t",
        "\xa0",
        "\ufeff",
        "\0",
        "\r",
        "\u2028",
        '"\\U99999999"',
    ),
    *("[" * 2000, "{", "}", "]", ": ", "'", '"', "#", ",", "= ", "2020-13-45"),
)


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def _is_number(value):
    return isinstance(value, int | float) and not isinstance(value, bool)


def damage_values(random, data):
    """Change one key or value, anywhere in nested lists and mappings."""
    places = list(_places(data))
    numbers = [(holder, key) for holder, key in places if _is_number(holder[key])]
    if numbers and random.random() < 0.4:  # These most often get past the first checks.
        holder, key = random.choice(numbers)
        text = random.choice(NUMBERS[:-5] + NUMBERS[:8])
        holder[key] = int(text) if re.fullmatch(r"-?\d{1,30}", text) else float(text)
        return
    (holder, key), (other, other_key) = random.choice(places), random.choice(places)
    match random.choice(["delete", "rename", "text", "text", "shape", "nest", "copy", "alias"]):
        case "delete":
            del holder[key]
        case "rename" if isinstance(key, str):
            names = key[:-2] + key[:-3:-1], key.upper(), str(other_key), random.choice(TEXTS)
            holder[random.choice(names)] = holder.pop(key)
        case "text":
            holder[key] = random.choice(TEXTS + NUMBERS)
        case "shape":
            holder[key] = copy.deepcopy(random.choice(_STRUCTURES))
        case "nest":
            holder[key] = random.choice([[holder[key]], {"a": holder[key]}, [holder[key]] * 2])
        case "alias":  # The same object twice is written as an anchor and an alias.
            holder[key] = other[other_key]
        case _:
            holder[key] = copy.deepcopy(other[other_key])


def damage_lines(random, text, insertions):
    """Lose, repeat or move a line, cut the file short, or type something into it."""
    lines = text.splitlines(keepends=True)
    at = random.choice([0, *random.choices(range(len(lines)), k=4)])
    match random.choice(["delete", "repeat", "move", "indent", "cut", "type", "type", "type"]):
        case "delete":
            del lines[at]
        case "repeat":
            lines.insert(at, lines[at])
        case "move":
            lines.insert(random.randrange(len(lines)), lines.pop(at))
        case "indent":
            lines[at] = random.choice([" " + lines[at], lines[at].removeprefix("  ")])
        case "cut":
            lines[at:] = [lines[at][: random.randrange(len(lines[at]))]]
        case _:
            gap = random.choice([gap.end() for gap in re.finditer(r"^ *|: |\t", lines[at])])
            lines[at] = lines[at][:gap] + random.choice(insertions) + lines[at][gap:]
    return "".join(lines)


def _damage_yaml(random, text):
    if random.random() < 0.25:
        return damage_lines(random, text, _YAML)
    damage_values(random, data := yaml.safe_load(text))
    # With a comment, a command edits the file rather than writing it anew.
    return "# Mine.\n" + yaml.safe_dump(data, sort_keys=False, allow_unicode=True)


def _damage_json(random, text, *, by_line):
    if random.random() < 0.2:
        return damage_lines(random, text, TEXTS)
    parts = text.splitlines() if by_line else [text]
    kinds = {json.loads(part).get("event"): at for at, part in enumerate(parts)}
    at = random.choice(list(kinds.values()))
    damage_values(random, data := json.loads(parts[at]))
    try:
        parts[at] = json.dumps(data)
    except ValueError:  # It holds itself, which JSON cannot say.
        parts[at] = "[]"
    return "\n".join(parts) + "\n"


def _damage_table(random, text, separator):
    if random.random() < 0.25:
        return damage_lines(random, text, TEXTS)
    rows = [line.split(separator) for line in text.splitlines()]
    column = random.randrange(min(len(rows[0]), random.choice([4, 100])))
    value = random.choice(NUMBERS + TEXTS[:2])
    for row in random.choice([rows[:1], rows[1:], rows[1::2], rows[-1:], [random.choice(rows)]]):
        row[column] = value
    return "".join(separator.join(row) + "\n" for row in rows)


def damage_file(random, path):
    text = path.read_text("utf-8")
    if path.suffix == ".yaml":
        text = _damage_yaml(random, text)
    elif path.suffix in (".json", ".jsonl"):
        text = _damage_json(random, text, by_line=path.suffix == ".jsonl")
    else:
        text = _damage_table(random, text, "\t" if path.suffix == ".tsv" else ",")
    path.write_bytes(text.encode(errors="surrogatepass"))
