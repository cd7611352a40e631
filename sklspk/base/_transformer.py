"""What transformers share: named columns for vectors, and no objection to them elsewhere."""

from typing import ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from sklspk.audio import object_array
from sklspk.base._stage import BaseStage
from sklspk.typing import Kind, Labels


class BaseTransformer(TransformerMixin, BaseStage):
    """A stage with ``transform``. If it gives vectors, ``set_output`` can make them a DataFrame."""

    output_kind: ClassVar[Kind]

    def _n_outputs(self) -> int:
        """The length of a vector."""
        raise NotImplementedError

    @available_if(lambda self: self.output_kind == "vectors")
    def get_feature_names_out(self, input_features: Labels | None = None) -> np.ndarray:
        """The class's name in lower case, and each column's number."""
        check_is_fitted(self)
        return object_array(f"{self._name.lower()}{i}" for i in range(self._n_outputs()))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container of vectors, as usual. Audio and frames stay as they are."""
        return super().set_output(transform=transform) if self.output_kind == "vectors" else self
