"""Models of different recipes make different mistakes. A blend keeps what they agree on.

docs/blend.md has the method, and how the members were chosen.
"""

import dataclasses
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, cast

import numpy as np

from w2v.api.base import Model
from w2v.api.plan import Plan
from w2v.base.matrix import Matrix, mean_length
from w2v.base.random_streams import substream
from w2v.corpus import Corpus
from w2v.errors import SettingError
from w2v.model.network import Network
from w2v.model.vocabulary import match_vocabulary
from w2v.studies.components import Components, Part
from w2v.studies.runs import many_runs, one_run, side_by_side
from w2v.vectors.subwords import Subwords


class Member(NamedTuple):
    settings: dict[str, Any]
    inputs: float  # the weight of its word vectors
    outputs: float = 0  # and of its output vectors
    is_plain: bool = False  # whether it goes without subwords and features
    epochs: float = 1  # times the others'


# The last member's settings are also the result's. A plain one goes first, since it is ready to
# train while the others are hashing their n-grams.
MEMBERS = {
    "text": [
        Member({"sg": 0, "window": 10, "negative": 25, "alpha": 0.15}, 0.6, 0.7, True, 1.5),
        Member({"sg": 0, "window": 2, "negative": 25, "alpha": 0.045}, 1, 0.7),
        Member({"sg": 0, "window": 10, "negative": 10, "alpha": 0.08}, 0.85, 0.85),
        Member({"sg": 1, "window": 10, "negative": 10, "alpha": 0.035}, 1.2, 1),
    ],
    "graph": [Member({"window": 3}, 0.7), Member({"window": 30}, 1), Member({"window": 10}, 1)],
}
DOUBT = {"text": 12, "graph": 0}  # a vector without subwords needs many uses to be of any worth
SMALL_TEXT, LARGE_TEXT = 10**6, 5 * 10**7  # tokens
FITTING_ALPHA = 0.1  # at the usual rates, outputs are too slow to find their bias
AT_ONCE = 3  # so the first are folded while the last trains


def for_size(tokens: int) -> dict[str, float]:
    """Ten epochs suit a wide range of texts. Outside it they go by the root of the size, and a
    small text is thinned less."""
    tokens = max(tokens, SMALL_TEXT // 100)
    ratio = min(max(tokens, SMALL_TEXT), LARGE_TEXT) / tokens
    return {"epochs": 10 * ratio**0.5, "sample": 1e-4 * max(ratio, 1)}


def member_plan(plan: Plan, corpus: Corpus, number: int) -> Plan:
    member = MEMBERS[corpus.kind][number]
    settings = dict(member.settings)
    if corpus.kind == "text":
        settings |= for_size(corpus.token_count)
        settings["epochs"] = max(1, round(settings["epochs"] * member.epochs))
    if plan.given.keys() & {"sg", "hs", "optimizer"}:  # a rate suits one mode
        settings.pop("alpha", None)
    settings |= plan.given | {"seed": substream(plan.settings.seed, 1, number)}
    plan = plan.for_runs().changed(**settings)
    return dataclasses.replace(plan.changed(max_n=0), features=None) if member.is_plain else plan


def blended(plan: Plan, corpus: Corpus, sample: Corpus | None = None) -> Model:
    """With the corpus's words, trained on it or on a sample of it."""
    if plan.settings.vector_size < 2:
        raise SettingError("a blend needs a vector_size of at least 2")
    members, kind = MEMBERS[corpus.kind], corpus.kind
    plans = [member_plan(plan, corpus, number) for number in range(len(members))]
    model = plans[-1].changed(seed=plan.settings.seed).untrained(corpus)
    components = Components(model.network.counts(), model.vector_size)
    with many_runs(len(members) + 1, "runs", plan.runtime) as bar:

        def train(each: Plan) -> Network:
            with one_run(bar):
                return each.train(each.untrained(corpus), sample).network

        networks = side_by_side(train, plans, model, AT_ONCE)
        for member in members:
            length, subwords = _fold(components, next(networks), member, DOUBT[kind])
        vectors = components.finish(length)
        if kind == "graph":
            vectors = _with_neighbours(vectors, match_vocabulary(model.wv, corpus), corpus)
        with one_run(bar), ThreadPoolExecutor(1) as pool:
            shared = pool.submit(components.finish_shared)
            _fit_outputs(model, vectors, sample)
            shared.result()
    # A word's own row needs no setting: it is whatever its subwords leave.
    model.wv.subwords, model.runtime = subwords, plan.runtime
    return model


def _fold(
    components: Components, network: Network, member: Member, doubt: float
) -> tuple[float, Subwords | None]:
    """Returns the mean length of the member's words, and its subwords."""
    words, subwords = network.words.exported_matrix(), network.words.subwords
    if subwords:
        parts = [Part(words, member.inputs, shared=subwords.table.write())]
    else:
        parts = [Part(words, member.inputs, doubt)]
    if member.outputs and len(network.outputs):
        parts.append(Part(network.outputs.read(), member.outputs, doubt))
    components.fold(parts, network.words.untrained_rows)
    return mean_length(words), subwords


def _with_neighbours(vectors: np.ndarray, rows: np.ndarray, corpus: Corpus) -> np.ndarray:
    """Moves each node half way to the mean of where its next step leads. Node n has `rows[n]`."""
    from scipy.sparse import csr_array

    from w2v.corpus.graphs.adjacency import arc_weights
    from w2v.corpus.graphs.walks import WalkStore

    graph = cast(WalkStore, corpus.tokens).graph
    ends = np.repeat(rows, np.diff(graph.offsets)), rows[graph.targets]
    is_trained = np.append(vectors.any(axis=1), False)
    known = is_trained[ends[0]] & is_trained[ends[1]]
    arcs = arc_weights(graph)[known].astype(np.float32), (ends[0][known], ends[1][known])
    steps = csr_array(arcs, (len(vectors), len(vectors)))
    totals = steps.sum(axis=1)[:, None]
    means = np.divide(steps @ vectors, totals, out=vectors.copy(), where=totals > 0)
    return (vectors + means) / 2


def _fit_outputs(model: Model, vectors: np.ndarray, sample: Corpus | None) -> None:
    """Gives the model these vectors, and trains its outputs to suit them."""
    settings, words = model.settings, model.wv
    words.table, words.subwords = Matrix(vectors), None
    words.mark_untrained(np.flatnonzero(~vectors.any(axis=1)))
    model.settings = settings.changed(optimizer="sgd", alpha=FITTING_ALPHA)
    model.train(sample, epochs=max(1, settings.epochs // 7), train_words=False)
    model.settings = settings
