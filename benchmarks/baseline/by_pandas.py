"""What a user of pandas and scikit-learn would write for a job on tables."""

import json
from pathlib import Path

import numpy as np
import pandas as pd


def edges_to_json(source, target):
    frame = pd.read_csv(source, keep_default_na=False, float_precision="round_trip")
    Path(target).write_text(json.dumps(frame.to_numpy().tolist()))


def binarize(genes):
    """The rows are the genes. One run of k-means each, from the least and the largest value."""
    from sklearn.cluster import KMeans

    starts = np.column_stack([genes.min(axis=1), genes.max(axis=1)])[..., None]
    pairs = zip(genes[..., None], starts, strict=True)
    return np.array([KMeans(2, init=start).fit_predict(gene) for gene, start in pairs]).T


def binarize_file(source, target):
    frame = pd.read_csv(source, index_col=0)
    pd.DataFrame(binarize(frame.to_numpy()), frame.columns, frame.index).to_csv(target)
