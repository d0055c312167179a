"""Launches infer.cu."""

import cupy
import numpy as np

from w2v.cuda.arguments import blocks_for, lexicon_struct, objective_defines, struct
from w2v.cuda.compiler import load_kernel
from w2v.job import Documents, Frozen

WARPS = 2  # in a block, which lives as long as its longest document


def infer(model: Frozen, documents: Documents) -> np.ndarray:
    """A vector for each document. The model's arrays are on the card already."""
    count = len(documents.offsets) - 1
    words, offsets, alphas = map(
        cupy.asarray, (documents.words, documents.offsets, documents.alphas)
    )
    kept = cupy.empty_like(words)
    vectors = cupy.empty((count, model.objective.dim), cupy.float32)
    load_kernel("infer.cu", "infer", **objective_defines(model.objective))(
        blocks_for(count, WARPS),
        (32 * WARPS,),
        (
            struct(model.words, model.outputs, model.nodes),
            lexicon_struct(model.lexicon),
            struct(words, offsets, kept, alphas, np.uint64(documents.key), count, len(alphas)),
            vectors,
        ),
    )
    return vectors.get()
