"""onnxruntime's execution providers, and the options that they may be given."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

Option: TypeAlias = str | int | bool
Providers: TypeAlias = Sequence[str | tuple[str, Mapping[str, Option]]]
FrozenProviders: TypeAlias = tuple[tuple[str, tuple[tuple[str, str], ...]], ...]

# Parameters may come from a stranger's model file. Other options name libraries to load, files to
# write and addresses in memory.
_HARMLESS_OPTIONS = (
    "MLComputeUnits",
    "ModelFormat",
    "arena_extend_strategy",
    "cudnn_conv_algo_search",
    "cudnn_conv_use_max_workspace",
    "device_id",
    "device_type",
    "gpu_mem_limit",
    "prefer_nhwc",
    "use_tf32",
)


def checked_providers(providers: Providers | None) -> FrozenProviders:
    """Each provider's name with its options, in a form that can be a key."""
    if providers is None:
        return (("CPUExecutionProvider", ()),)
    if isinstance(providers, list | tuple) and providers:
        return tuple(map(_checked_provider, providers))
    raise ValueError(
        f"providers must be a list, such as ['CUDAExecutionProvider']; got {providers!r}."
    )


def _checked_provider(provider: object) -> tuple[str, tuple[tuple[str, str], ...]]:
    match provider:
        case str(name):
            return name, ()
        case (str(name), Mapping() as options):
            if refused := [key for key in options if key not in _HARMLESS_OPTIONS]:
                raise ValueError(
                    f"the provider option {refused[0]!r} is not passed on, since some options load "
                    f"libraries or write files. Use only {', '.join(_HARMLESS_OPTIONS)}."
                )
            return name, tuple((key, str(options[key])) for key in sorted(options))
    raise ValueError(f"each provider must be a name, or a pair (name, options); got {provider!r}.")
