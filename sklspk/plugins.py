"""Finds plugins on the ``sklspk`` entry-point group, and gathers what they offer."""

import warnings
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from sklspk import hookspecs


class PluginWarning(UserWarning):
    """A plugin is broken, and was left out."""


class PluginConflictError(RuntimeError):
    """Two plugins claim one name."""


def _warn_broken(name: str, error: Exception) -> None:
    warnings.warn(
        f"The sklspk plugin {name!r} is broken and was left out: {type(error).__name__}: {error}. "
        "Upgrade or uninstall it.",
        PluginWarning,
        stacklevel=2,
    )


@cache
def plugin_manager() -> pluggy.PluginManager:
    """The process's plugin manager. Tests may ``register`` and ``unregister`` plugins on it."""
    manager = pluggy.PluginManager("sklspk")
    manager.add_hookspecs(hookspecs)
    # pluggy's own loader stops at the first plugin that fails.
    for entry in entry_points(group="sklspk"):
        name = entry.name
        if manager.has_plugin(name):
            name = f"{name} ({entry.value})"
        try:
            manager.register(entry.load(), name)
            manager.check_pending()
        except Exception as error:
            if manager.has_plugin(name):
                manager.unregister(name=name)
            _warn_broken(name, error)
    return manager


def gather(hook: str, named: Callable[[Any], Iterable[tuple[str, Any]]]) -> dict[str, Any]:
    """Merge the ``(name, thing)`` pairs that ``named`` makes of each plugin's answer to a hook."""
    things: dict[str, Any] = {}
    owners: dict[str, str] = {}
    for implementation in getattr(plugin_manager().hook, hook).get_hookimpls():
        plugin = implementation.plugin_name
        try:
            offered = list(named(implementation.function() or {}))
        except Exception as error:
            _warn_broken(plugin, error)
            continue
        for name, thing in offered:
            if things.setdefault(name, thing) is not thing:
                raise PluginConflictError(
                    f"The plugins {owners[name]!r} and {plugin!r} both provide {name!r}. "
                    "Rename one of the two, or uninstall its plugin."
                )
            owners.setdefault(name, plugin)
    return dict(sorted(things.items()))


def first_answer(hook: str, **arguments: Any) -> Any:
    """The first answer to a hook that is not None.

    A ValueError is a plugin's verdict on the input, and is raised. Any other marks it as broken.
    """
    for implementation in reversed(getattr(plugin_manager().hook, hook).get_hookimpls()):
        try:
            answer = implementation.function(*(arguments[key] for key in implementation.argnames))
        except ValueError:
            raise
        except Exception as error:
            _warn_broken(implementation.plugin_name, error)
            continue
        if answer is not None:
            return answer
    return None


def _by_class_name(classes: Iterable[Any]) -> Iterable[tuple[str, type]]:
    for candidate in classes:
        if not (isinstance(candidate, type) and hasattr(candidate, "get_params")):
            raise TypeError(f"sklspk_estimators() must give estimator classes, not {candidate!r}")
        yield candidate.__name__, candidate


def all_estimators() -> dict[str, type]:
    """Every registered estimator class by name, built in or from a plugin."""
    return gather("sklspk_estimators", _by_class_name)
