"""Ballet's test: the likelihood ratio of two least-squares fits, on the rows that they saw."""

import numpy as np
from scipy.linalg import orth
from scipy.stats import chi2

from crowdlearn.errors import InputError
from crowdlearn.features.accepters import Accepter, Evidence
from crowdlearn.features.baseline import standardised
from crowdlearn.features.feature import Feature
from crowdlearn.features.losses import loss_for
from crowdlearn.features.sample import Sample
from crowdlearn.table.splits import Fold


class LeastSquares(Accepter):
    """Sees straight lines only, and is too generous to wide features."""

    def __init__(self, sample: Sample, baseline: list[Feature]) -> None:
        super().__init__(sample, baseline)
        if loss_for(sample.y).outputs > 1:
            raise InputError(
                "The accepter 'ols' means nothing for more than two classes. Use 'held_out'."
            )
        self.everything = Fold(np.arange(len(sample.y)), np.arange(0))
        columns = standardised(sample.matrix(baseline, self.everything), most=np.inf)
        self.basis = orth(np.column_stack([np.ones(len(columns)), columns]), rcond=1e-8)
        self.residual = sample.outcome - self.basis @ (self.basis.T @ sample.outcome)

    def test(self, feature: Feature) -> Evidence:
        columns = standardised(self.sample.values(feature, self.everything), most=np.inf)
        columns -= self.basis @ (self.basis.T @ columns)
        directions, sizes, _ = np.linalg.svd(columns, full_matrices=False)
        new = directions[:, sizes > 1e-6]
        if not new.size or not self.residual.any():
            return Evidence(1.0, 0.0)
        gain = min(np.sum((self.residual @ new) ** 2) / np.sum(self.residual**2), 1 - 1e-12)
        # The degrees of freedom are the rank gained, not the number of columns.
        return Evidence(float(chi2.sf(-len(new) * np.log1p(-gain), new.shape[1])), float(gain))


ACCEPTER = LeastSquares
