"""Lets a search reach the estimators in a list of ``(name, estimator)`` pairs."""

from collections.abc import Collection
from typing import ClassVar, Self

from sklearn.base import BaseEstimator

from sklspk.typing import Estimator, Params


def is_named_list(value: object) -> bool:
    return isinstance(value, list | tuple) and all(
        isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
        for pair in value
    )


def check_names(names: list[str], reserved: Collection[str] = ()) -> None:
    for name in names:
        if names.count(name) > 1 or "__" in name or name in reserved:
            raise ValueError(
                f"The name {name!r} is used twice, holds '__' or is a parameter's; choose another."
            )


class NamedMembersMixin(BaseEstimator):
    """Exposes ``name`` and ``name__parameter`` for the pairs in the parameter ``_members``."""

    _members: ClassVar[str]

    def _named_members(self) -> list[tuple[str, Estimator]]:
        members = getattr(self, self._members)
        return list(members) if is_named_list(members) else []

    def _kept_members(self) -> list[tuple[str, Estimator]]:
        return [(name, member) for name, member in self._named_members() if member != "drop"]

    def get_params(self, deep: bool = True) -> Params:
        params = super().get_params(deep=deep)
        for name, member in self._named_members() if deep else ():
            params[name] = member
            if hasattr(member, "get_params"):
                params |= {f"{name}__{key}": value for key, value in member.get_params().items()}
        return params

    def set_params(self, **params: Estimator) -> Self:
        if self._members in params:
            setattr(self, self._members, params.pop(self._members))
        members = self._named_members()
        if any(name in params for name, _ in members):
            setattr(self, self._members, [(name, params.pop(name, old)) for name, old in members])
        return super().set_params(**params)
