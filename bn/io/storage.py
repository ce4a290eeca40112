"""The JSON format, for networks and for lone assignments. It keeps every form, and every mass exactly."""

import json
from collections.abc import Collection, Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from bn.errors import BeliefError, as_belief_error, listing, located, unknown, warn
from bn.inference.factors import Factor, MassFactor, RelationFactor, RowFactor
from bn.models.assignment import BasicAssignment, table_of
from bn.models.families import Family, Relation, Rows
from bn.models.model import DecomposableModel
from bn.models.network import BeliefNetwork
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets
from bn.sets.frame import Frame, declare
from bn.sets.limits import DEFAULT_LIMIT
from bn.sets.masses import read_mass
from bn.sets.stated import read_pairs
from compile.digits import fraction_text
from compile.files import FilePath, read_text, write_file

# Version 2 lets a lone assignment have mass on the empty set. Any other file is still written as version 1.
VERSIONS = (1, 2)

Model = BeliefNetwork | BasicAssignment
Json = dict[str, Any]

_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


def load(path: FilePath, *, limit: int = DEFAULT_LIMIT) -> Model:
    """Read a network, or a lone assignment, from a JSON file. Masses are read as exact fractions."""
    with as_belief_error():
        text = read_text(path, normalise=False)
    with located(str(path)):
        return loads(text, limit=limit)


def loads(text: str, *, limit: int = DEFAULT_LIMIT) -> Model:
    """Like `load`, from text."""
    document = _expect(_parse(text), dict, "the file")
    version = document.get("version", 1)
    if isinstance(version, bool) or version not in VERSIONS:
        raise BeliefError(f"the format's version is {version!r}, and this release reads only 1 and 2")
    if ("families" in document) == ("masses" in document):
        raise BeliefError('expected either "families", for a network, or "masses", for an assignment')
    if extra := [
        repr(k) for k in document if k not in ("version", "about", "variables", "families", "masses")
    ]:
        warn(f"ignoring the unknown key {listing(extra)}")
    variables, about = _field(document, "variables", dict), _field(document, "about", str, "")
    if "masses" in document:
        table = read_pairs(Frame(declare(variables).values()), _read_masses(document), limit, version == 2)
        return BasicAssignment._of(table, about)
    entries = enumerate(_field(document, "families", list), start=1)
    return BeliefNetwork(variables, [_read_family(entry, number) for number, entry in entries], about)


def save(model: Model | DecomposableModel, path: FilePath, *, force: bool = False) -> None:
    """Write a network or an assignment. An existing file is replaced only with `force`."""
    with as_belief_error():
        write_file(path, dumps(model), force=force)


def dumps(model: Model | DecomposableModel) -> str:
    """The text that `save` writes. A decomposable model is written as a network."""
    if isinstance(model, DecomposableModel):
        model = BeliefNetwork.from_model(model)
    about = {"about": model.about} if model.about else {}
    document: Json = {"version": 1, **about, "variables": model.variables}
    if isinstance(model, BasicAssignment):
        table = table_of(model, {}, open_world=True)
        document |= {"version": 2 if EMPTY in table.masses else 1, "masses": _write_masses(table)}
    else:
        document["families"] = [_write_family(family) for family in model.families]
    return _layout(document, "") + "\n"


def _parse(text: str) -> object:
    try:
        return json.loads(text, parse_float=_Number, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise BeliefError(f"line {error.lineno}, column {error.colno}: not JSON: {error.msg}") from None
    except RecursionError:
        raise BeliefError("the JSON is nested too deeply to be a network") from None
    except (ValueError, ArithmeticError):
        raise BeliefError("the JSON holds a number that is too long to be a mass") from None


class _Number(Decimal):
    """A JSON number, with all its digits, that appears in messages as it does in the file."""

    def __repr__(self) -> str:
        return str(self)


def _object(pairs: list[tuple[str, object]]) -> Json:
    found = {}
    for key, value in pairs:
        if key in found:
            raise BeliefError(f"the key {key!r} appears twice in one object")
        found[key] = value
    return found


def _expect(value: Any, kind: type, what: str) -> Any:
    if not isinstance(value, kind):
        raise BeliefError(f"{what} must be {_KINDS[kind]}, not {repr(value)[:40]}")
    return value


def _field(entry: Json, key: str, kind: type = object, default: object = None) -> Any:
    if key not in entry and default is None:
        raise BeliefError(f'"{key}" is missing')
    return _expect(entry.get(key, default), kind, f'"{key}"')


def _only(entry: object, keys: Collection[str], what: str) -> Json:
    """A misspelt key would silently change the model, so none is passed over."""
    checked: Json = _expect(entry, dict, what)
    for key in checked:
        if key not in keys:
            raise unknown("key", key, keys)
    return checked


def _read_family(entry: object, number: int) -> Family | Rows | Relation:
    with located(f"family {number}"):
        family = _expect(entry, dict, "it")
        nodes = _field(family, "nodes", list) if "nodes" in family else [_field(family, "node", str)]
    with located(f"node {listing(map(str, nodes))}"):
        parents = _field(family, "parents", list, [])
        if "rows" in family:
            _only(family, ("node", "parents", "rows", "expansion"), "it")
            rows = [_read_row(row, n) for n, row in enumerate(_field(family, "rows", list), start=1)]
            return Rows(nodes[0], parents, rows, _field(family, "expansion", str, "ballooning"))
        if "relation" in family:
            _only(family, ("node", "parents", "relation", "mass"), "it")
            return Relation(nodes[0], parents, _field(family, "relation", list), family.get("mass", 1))
        _only(
            family, ("nodes" if "nodes" in family else "node", "parents", "masses", "rows", "relation"), "it"
        )
        return Family(nodes, parents, _read_masses(family))


def _read_row(entry: object, number: int) -> tuple[Any, list[tuple[Any, Any]]]:
    with located(f"row {number}"):
        row = _only(entry, ("given", "masses"), "it")
        return _field(row, "given"), _read_masses(row)


def _read_masses(owner: Json) -> list[tuple[Any, Any]]:
    pairs = []
    for number, entry in enumerate(_field(owner, "masses", list), start=1):
        with located(f"focal set {number}"):
            focal = _only(entry, ("set", "mass"), "it")
            pairs.append((_field(focal, "set", list), _field(focal, "mass")))
    return pairs


def _write_family(family: Factor) -> Json:
    nodes = {"node": family.nodes[0]} if len(family.nodes) == 1 else {"nodes": family.nodes}
    entry: Json = {**nodes, "parents": family.parents}
    match family:
        case MassFactor():
            entry["masses"] = _write_masses(family.table)
        case RelationFactor():
            entry["relation"] = family.frame.configurations(family.relation)
            entry["mass"] = _write_mass(family.mass)
        case RowFactor():
            entry["expansion"] = family.expansion
            entry["rows"] = [
                {"given": family.given.configuration(index), "masses": _write_masses(row, bare=True)}
                for index, row in enumerate(family.rows)
            ]
    return entry


def _write_masses(table: FocalSets, *, bare: bool = False) -> list[Json]:
    def members(focal: Bitset) -> Iterable[object]:
        return [values[0] if bare else values for values in table.frame.configurations(focal)]

    return [{"set": members(focal), "mass": _write_mass(read_mass(m))} for focal, m in table.masses.items()]


def _write_mass(mass: Fraction) -> float | str:
    """A number if it reads back exactly, and otherwise a fraction."""
    return float(mass) if read_mass(float(mass)) == mass else fraction_text(mass)


def _layout(value: object, indent: str) -> str:
    """JSON with a line for each variable and each focal set. The format fixes the depth."""
    inner = indent + "  "
    if isinstance(value, dict) and not isinstance(value.get("set"), list):
        lines = [f"{inner}{_layout(key, inner)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)
