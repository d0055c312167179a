"""Launches document_vectors.cu."""

import cupy
import numpy as np

from w2v.cuda.arguments import blocks_for, objective_defines, sampling_struct, struct
from w2v.cuda.compiler import load_kernel
from w2v.job import Documents, FrozenModel

WARPS = 2  # in a block, which lives as long as its longest document


def infer(model: FrozenModel, documents: Documents) -> np.ndarray:
    """A vector for each document. The model's arrays are on the card already."""
    count = len(documents.offsets) - 1
    words, offsets, alphas = map(
        cupy.asarray, (documents.words, documents.offsets, documents.alphas)
    )
    kept = cupy.empty_like(words)
    vectors = cupy.empty((count, model.objective.dim), cupy.float32)
    load_kernel("document_vectors.cu", "infer", **objective_defines(model.objective))(
        blocks_for(count, WARPS),
        (32 * WARPS,),
        (
            struct(model.words, model.outputs, model.nodes),
            sampling_struct(model.sampling),
            struct(words, offsets, kept, alphas, np.uint64(documents.key), count, len(alphas)),
            vectors,
        ),
    )
    return vectors.get()
