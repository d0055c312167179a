"""The inference kernels, against the reference under the same draws."""

import numpy as np
import pytest

from tests import reference
from tests.kernels.jobs import CBOW, SKIPGRAM, random_job, random_weights
from w2v.base.job import OUTPUT_TABLE, TAG_TABLE, Documents, FrozenModel, Window

OBJECTIVES = {
    "skipgram": SKIPGRAM._replace(dim=100),
    "skipgram-hs": SKIPGRAM._replace(negative=0, hs=True, dim=1),
    "cbow": CBOW._replace(negative=40),
    "cbow-both-sum": CBOW._replace(hs=True, mean=False, window=Window.around(5, False), dim=300),
    "cbow-before": CBOW._replace(window=Window(5, 5, 0, True)),
    "cbow-window-500": CBOW._replace(window=Window.around(500), dim=33),
}


def infer(device, model, documents):
    if device == "cpu":
        from w2v.cpu.document_vectors import infer

        return infer(model, documents, workers=2)
    import cupy

    from w2v.cuda.document_vectors import infer

    sampling = type(model.sampling)(*map(cupy.asarray, model.sampling))
    tables, path = map(cupy.asarray, model[2:5]), int(model.sampling.depths.max())
    return infer(FrozenModel(model.objective, sampling, *tables, path), documents)


@pytest.mark.parametrize("name", OBJECTIVES)
def test_inference_matches_the_reference(device, name):
    job, _, _ = random_job(OBJECTIVES[name], tiled=False)
    weights = random_weights(job) / 2
    model = FrozenModel(
        job.objective,
        job.sampling,
        *np.split(weights, [table.first_row for table in job.tables[OUTPUT_TABLE:]]),
    )
    rng = np.random.default_rng(2)
    texts = [(rng.zipf(1.3, n) % job.first_row(TAG_TABLE)).tolist() for n in (9, 0, 75, 1, 33)] + [
        [0]
    ]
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
    assert vectors[2:].tobytes() == infer("cpu", model, documents)[2:].tobytes()
