"""What a function's code reads from its variables.

``config.grid["dt"]`` reads the path ``.grid["dt"]`` of ``config``. Anything may be done with what a
path leads to. So the empty path stands for every use that is not recognised here, and a new
instruction of a later Python errs on the safe side.
"""

import dis
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple, TypeAlias

# An attribute's name after ".", or a constant subscript after "[".
Step: TypeAlias = tuple[str, Any]
Paths: TypeAlias = frozenset[tuple[Step, ...]]

WHOLE: Paths = frozenset({()})
# The last step of a path to an object that is only written to.
STORE: Step = ("=", None)

# An instruction becomes a letter, so that patterns can match a run of them.
#   G, V: load a global or a variable      g, v: store one
#   A, I: load an attribute or an item     a, i: store one
#   C: load a constant    +: add    s: shuffle the stack
_LETTERS = {
    name: letter
    for letter, names in {
        "G": "LOAD_GLOBAL LOAD_NAME LOAD_FROM_DICT_OR_GLOBALS",
        "g": "STORE_GLOBAL DELETE_GLOBAL",
        "v": "STORE_DEREF DELETE_DEREF",
        "A": "LOAD_ATTR LOAD_METHOD LOAD_SUPER_ATTR IMPORT_FROM",
        "a": "STORE_ATTR DELETE_ATTR",
        "I": "BINARY_SUBSCR []",
        "i": "STORE_SUBSCR DELETE_SUBSCR",
        "C": "LOAD_CONST LOAD_SMALL_INT",
        "+": "BINARY_ADD INPLACE_ADD + +=",
        "s": "COPY SWAP DUP_TOP DUP_TOP_TWO ROT_TWO ROT_THREE",
    }.items()
    for name in names.split()
}
# Instructions that do what a call of this name does.
_IMPLIED = {
    "COMPARE_OP": "__eq__",
    "CONTAINS_OP": "__eq__",
    "IS_OP": "is",
    "MATCH_CLASS": "__match_args__",
    "CHECK_EXC_MATCH": "except",
    "JUMP_IF_NOT_EXC_MATCH": "except",
}
_PATH = re.compile("(?:A|CI)*")
# `seen["x"] = x`, `self.calls += 1` and `calls[0] += 1` give the function no value.
_STORE = re.compile(r"Ci|s+AC\+s+a|Cs+IC\+s+i")
# Nor does `calls += 1`.
_COUNT = re.compile(r"[GV]C\+[gv]")


class Reads(NamedTuple):
    """Those of a function, and of the functions and classes that are defined in it."""

    globals: dict[str, Paths]
    variables: dict[str, Paths]
    # The paths that start at any attribute, whatever it is an attribute of.
    attributes: Paths
    imports: frozenset[str]
    # The globals, free variables, attributes and constant subscripts that it assigns to.
    written: frozenset[Any]
    # Every name in it.
    words: frozenset[str]
    writes_globals: bool


@functools.lru_cache(maxsize=512)
def reads_of(function: CodeType) -> Reads:
    loads: dict[str, dict[str, Paths]] = {"G": defaultdict(frozenset), "V": defaultdict(frozenset)}
    attributes: Paths = frozenset()
    imports = written = words = frozenset[Any]()
    writes_globals = False
    for code in _nested(function):
        instructions = list(dis.get_instructions(code))
        imports |= {each.argval for each in instructions if each.opname == "IMPORT_NAME"}
        words |= {*code.co_names, *(_IMPLIED.get(each.opname, "") for each in instructions)}
        letters, values = zip(*_tokens(code, instructions), strict=True)
        text = "".join(letters)
        writes_globals |= "g" in text
        for at, (letter, value) in enumerate(zip(text, values, strict=True)):
            if letter in loads:
                if not (_COUNT.match(text, at) and values[at + 3] == value):
                    loads[letter][value] |= _path(text, values, at + 1)
            elif letter == "A" and not (at and _STORE.match(text, at - 1)):
                attributes |= _path(text, values, at)
            elif letter in "gav" or text.startswith(("Ci", "Cs"), at):
                is_local = letter == "v" and value not in function.co_freevars
                written |= set() if is_local else {value}
    if "type" not in loads["G"]:
        # It is only an attribute, as in `x.dtype.type`.
        words -= {"type"}
    if "super" in words and function.co_argcount:
        loads["V"][function.co_varnames[0]] = WHOLE
    return Reads(
        dict(loads["G"]), dict(loads["V"]), attributes, imports, written, words, writes_globals
    )


def by_first_step(paths: Paths) -> dict[Step, Paths]:
    """The rest of the paths that are not empty, in an order that is the same in every run."""
    groups: dict[Step, Paths] = defaultdict(frozenset)
    for path in sorted(filter(None, paths), key=repr):
        groups[path[0]] |= {path[1:]}
    return dict(groups)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _tokens(code: CodeType, instructions: list[dis.Instruction]) -> Iterator[tuple[str, Any]]:
    cells = code.co_cellvars + code.co_freevars
    for each in instructions:
        name, value = each.opname, each.argval
        if name in ("EXTENDED_ARG", "NOP"):
            continue
        if "LOAD" in name and (each.opcode in dis.haslocal or each.opcode in dis.hasfree):
            # Since 3.13 one instruction may load two variables, or store one and load one.
            variables = value if isinstance(value, tuple) else (value,)
            for variable in variables[name.startswith("STORE") :]:
                # A cell itself is loaded only for a nested function, whose reads count apart.
                yield ("?" if variable in cells and "DEREF" not in name else "V"), variable
        else:
            letter = _LETTERS.get(each.argrepr if name == "BINARY_OP" else name, "?")
            is_plain = isinstance(value, str | int)
            yield (letter if letter != "C" or is_plain else "?"), value


def _path(text: str, values: tuple[Any, ...], start: int) -> Paths:
    """The path whose steps start there."""
    match = _PATH.match(text, start)
    end = match.end() if match else start
    steps = [
        ("." if text[i] == "A" else "[", values[i]) for i in range(start, end) if text[i] != "I"
    ]
    return frozenset({(*steps, STORE) if _STORE.match(text, end) else tuple(steps)})
