"""The feature cache, and the keys that keep it from serving stale rows."""

from sklspk.cache._keys import digest
from sklspk.cache._packs import cached_map

__all__ = ["cached_map", "digest"]
