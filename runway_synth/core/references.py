"""Lets kernels pass a large NamedTuple to their helpers as one pointer.

Numba passes a tuple field by field, and an array is seven fields. For a small helper, copying them
costs more than its own work.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

Fields = TypeVar("Fields", bound=tuple[Any, ...])


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference({target})")

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return "Reference", (self.target,)


@extending.register_model(_Reference)
class _Pointer(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointee = manager.lookup(reference.target).get_value_type()
        super().__init__(manager, reference, pointee.as_pointer())


@extending.infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        field = reference.target[reference.target.fields.index(name)]
        return _Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@extending.lower_getattr_generic(_Reference)
def _field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    place = reference.target.fields.index(name)
    address = cgutils.gep_inbounds(builder, pointer, 0, place)
    is_nested = isinstance(reference.target[place], types.BaseNamedTuple)
    return address if is_nested else builder.load(address)


@extending.intrinsic
def _by_reference(typing_context: Any, fields: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(fields)(fields), lower


# Its fields are read by name as before, until the kernel returns.
by_reference = cast(Callable[[Fields], Fields], _by_reference)
