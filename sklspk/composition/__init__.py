"""Reaching the recognizer inside pipelines, searches, frozen models and wrappers."""

from sklspk.composition._fitting import fit_member, needs_sessions
from sklspk.composition._named_members import NamedMembersMixin, check_names, is_named_list
from sklspk.composition._reach import (
    adapt,
    back_end,
    confidence,
    embed,
    enroll,
    final_input,
    final_step,
    first_step,
    input_kind_of,
    is_search,
    is_wrapper,
    last_step,
    score_pairs,
    score_speakers,
    unenroll,
    unwrap,
    wrappers_in,
)
from sklspk.composition._rows import MemberBatch, join, leaves, storable, take

__all__ = [
    "MemberBatch",
    "NamedMembersMixin",
    "adapt",
    "back_end",
    "check_names",
    "confidence",
    "embed",
    "enroll",
    "final_input",
    "final_step",
    "first_step",
    "fit_member",
    "input_kind_of",
    "is_named_list",
    "is_search",
    "is_wrapper",
    "join",
    "last_step",
    "leaves",
    "needs_sessions",
    "score_pairs",
    "score_speakers",
    "storable",
    "take",
    "unenroll",
    "unwrap",
    "wrappers_in",
]
