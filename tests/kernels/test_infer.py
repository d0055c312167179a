"""The inference kernels, against the reference under the same draws."""

import numpy as np
import pytest

from tests import reference
from tests.kernels.jobs import CBOW, SKIPGRAM, random_job, random_weights
from w2v.job import Documents, Frozen

OBJECTIVES = {
    "skipgram": SKIPGRAM._replace(dim=100),
    "skipgram-hs": SKIPGRAM._replace(negative=0, hs=True, dim=1),
    "cbow": CBOW._replace(negative=40),
    "cbow-both-sum": CBOW._replace(hs=True, mean=False, shrink=False, dim=300),
    "cbow-window-500": CBOW._replace(window=500, dim=33),
}


def infer(device, model, documents):
    if device == "cpu":
        from w2v.cpu.infer import infer

        return infer(model, documents, workers=2)
    import cupy

    from w2v.cuda.infer import infer

    lexicon = type(model.lexicon)(*map(cupy.asarray, model.lexicon))
    return infer(Frozen(model.objective, lexicon, *map(cupy.asarray, model[2:])), documents)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_inference_matches_the_reference(device, name):
    job, _, _ = random_job(OBJECTIVES[name], tiled=False)
    weights = random_weights(job) / 2
    model = Frozen(job.objective, job.lexicon, *np.split(weights, job.layout[1:3]))
    rng = np.random.default_rng(2)
    texts = [(rng.zipf(1.3, n) % job.layout.first_tag).tolist() for n in (9, 0, 75, 1, 33)] + [[0]]
    alphas = np.array([0.2, 0.1, 0.05], np.float32)
    documents = Documents(
        np.array([word for text in texts for word in text], np.int32),
        np.cumsum([0, *map(len, texts)]),
        2**63 + 3,
        alphas,
    )

    vectors = infer(device, model, documents)

    expected = [reference.infer(job, weights, text, documents.key, alphas) for text in texts]
    assert np.isnan(vectors[1]).all()
    assert np.nanmax(np.abs(expected)) > 0.1
    np.testing.assert_allclose(vectors, expected, atol=2e-5, rtol=1e-4)
