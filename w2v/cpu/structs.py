"""C structs and plain pointers for Numba.

A Numba array is seven values and a reference count, and a tuple of arrays is copied at each
call. A struct is one address, which makes kernels quicker both to compile and to run.
"""

import math
import operator
import struct
from typing import Annotated, Any, ClassVar, get_args

import numba
import numpy as np
from numba import extending, types
from numba.core import cgutils, imputils
from numba.core.typing import templates

# In compiled code, `p[i]` is an element and `p + i` is its address. Nothing is checked.
Bytes = Annotated[Any, np.uint8]
Floats = Annotated[Any, np.float32]
Int32s = Annotated[Any, np.int32]
Int64s = Annotated[Any, np.int64]
Uint32s = Annotated[Any, np.uint32]
# The only kind of field that compiled code may assign to. The others can then stay in registers.
Variable = Annotated[int, "variable"]

FIELD_BYTES = 8
CACHE_LINE = 64
SCALARS = dict.fromkeys([int, bool, Variable], (types.int64, "q")) | {float: (types.float32, "f4x")}


class PointerType(types.CPointer):
    """A type of our own, so that arithmetic on it changes nothing in other Numba code."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"pointer({dtype})"


class StructType(types.Type):
    def __init__(self, name: str, fields: dict[str, Any], variables: set[str]) -> None:
        super().__init__(name)
        self.fields, self.variables = fields, variables


class Struct:
    """Subclass it and annotate the fields: int, bool, float (32 bits) or a kind from above.

    A pointer is given an array, or a count of zeros to allocate. Fields that are not given are
    zero. What compiled code assigns to a Variable, Python cannot see.
    """

    _numba_type_: ClassVar[StructType]
    _format: ClassVar[str]
    _hints: ClassVar[dict[str, Any]] = {}  # with those that it inherits
    _dtypes: ClassVar[dict[str, Any]]  # of the pointers

    def __init_subclass__(cls) -> None:
        hints = cls._hints = cls._hints | cls.__annotations__
        cls._dtypes = {n: get_args(hint)[1] for n, hint in hints.items() if hint not in SCALARS}
        fields = {
            name: SCALARS.get(hint) or (PointerType(numba.from_dtype(cls._dtypes[name])), "Q")
            for name, hint in hints.items()
        }
        kinds = {name: fields[name][0] for name in fields}
        variables = {name for name in hints if hints[name] == Variable}
        cls._numba_type_ = StructType(cls.__name__, kinds, variables)
        cls._format = "=" + "".join(code for _, code in fields.values())

    def __init__(self, **fields: Any) -> None:
        values = dict.fromkeys(self._numba_type_.fields, 0)
        for name, value in fields.items():
            if name in self._dtypes:
                make: Any = np.ascontiguousarray if isinstance(value, np.ndarray) else aligned_zeros
                value = make(value, self._dtypes[name])
            setattr(self, name, value)  # which also keeps an array alive
            values[name] = value.ctypes.data if name in self._dtypes else value
        self._bytes = aligned_zeros(FIELD_BYTES * len(values), np.uint8)
        struct.pack_into(self._format, self._bytes.data, 0, *values.values())
        self._address = self._bytes.ctypes.data


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Starts on a cache line, and shares its last line with nothing."""
    size = (math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 2 * CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


extending.register_model(PointerType)(extending.models.PointerModel)
extending.register_model(StructType)(extending.models.OpaqueModel)


@extending.unbox(StructType)
def _unbox(_: StructType, instance: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(instance, "_address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(pointer)


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> Any:
        return owner.fields.get(name)


def _field_address(context: Any, builder: Any, owner: StructType, base: Any, name: str) -> Any:
    offset = cgutils.intp_t(FIELD_BYTES * list(owner.fields).index(name))
    pointer_type = context.get_value_type(owner.fields[name]).as_pointer()
    return builder.bitcast(builder.gep(base, [offset]), pointer_type)


@extending.lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, owner: StructType, base: Any, name: str) -> Any:
    value = builder.load(_field_address(context, builder, owner, base, name))
    if name not in owner.variables:
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@imputils.lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    owner, given = signature.args
    assert name in owner.variables, f"{owner}.{name} is not a Variable"
    value = context.cast(builder, args[1], given, owner.fields[name])
    builder.store(value, _field_address(context, builder, owner, args[0], name))


@extending.type_callable(operator.add)
def _type_offset(_: Any) -> Any:
    def typer(pointer: Any, count: Any) -> Any:
        fits = isinstance(pointer, PointerType) and isinstance(count, types.Integer)
        return pointer if fits else None

    return typer


@extending.lower_builtin(operator.add, PointerType, types.Integer)
def _offset(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(args[0], [context.cast(builder, args[1], signature.args[1], types.intp)])
