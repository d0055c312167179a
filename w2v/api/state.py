"""What a model holds, as the attributes that gensim's users know."""

import math
from typing import Any, ClassVar

from w2v.api.attributes import Absent, OutputTable, Recorded, Setting, Structural
from w2v.api.sources import Source
from w2v.base.keys import Key
from w2v.corpus.reading import Reading
from w2v.errors import CorpusError, SettingError
from w2v.model.encoded_corpus import EncodedCorpus
from w2v.model.network import Network
from w2v.model.settings import Runtime, Settings
from w2v.training.run import Report
from w2v.vectors import KeyedVectors
from w2v.vectors.splitting import tokens_of


class ModelState:
    kind: ClassVar[str]  # gensim's name for the class
    vector_size, window, shrink_windows, sample = Structural(), Setting(), Setting(), Setting()
    alpha, min_alpha, epochs, seed = Setting(), Setting(), Setting(), Setting()
    min_count, max_final_vocab, context = Setting(), Setting(), Setting()
    sg, cbow_mean, hs, negative, ns_exponent = Setting(), Setting(), Setting(), Setting(), Setting()
    optimizer, rho, momentum = Setting(), Setting(), Setting()
    device, workers = Setting("runtime"), Setting("runtime")
    encoding, progress, distributed = Setting("runtime"), Setting("runtime"), Setting("runtime")
    padding = Setting("runtime")
    syn1neg = OutputTable("outputs", needs="negative > 0")
    syn1 = OutputTable("nodes", needs="hs=1")
    corpus_count, corpus_total_words = Recorded("corpus_count"), Recorded("corpus_total_words")
    running_training_loss = Recorded("running_loss")
    random = Absent("training and inference follow from seed alone, so there is nothing to reseed")

    def __init__(
        self, settings: Settings, runtime: Runtime, network: Network | None = None
    ) -> None:
        self.settings, self.runtime = settings, runtime
        self.given: dict[str, Any] = dict(vars(settings))  # the rest follow the first corpus
        self.network = network or Network(settings)
        self.report: Report | None = None  # of the latest call of train
        self._latest: tuple[Source, EncodedCorpus] | None = None  # what build_vocab read

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_latest": None}

    def __repr__(self) -> str:
        facts = f"{len(self.wv):,} words, vector_size={self.vector_size}"
        return f"{type(self).__name__}<{self.settings.objective_name}, {facts}>"

    @property
    def wv(self) -> KeyedVectors:
        return self.network.words

    @wv.setter
    def wv(self, vectors: KeyedVectors) -> None:
        if vectors is not self.wv:
            raise SettingError("wv cannot be replaced. To start from vectors, use init_vectors")

    @property
    def reading(self) -> Reading:
        """How its latest corpus was read. `Corpus.read` takes it."""
        return self.wv.reading

    @property
    def tokenize(self) -> Any:
        return self.wv.tokenize

    @tokenize.setter
    def tokenize(self, tokenizer: Any) -> None:
        self.wv.tokenize = tokenizer

    def split(self, text: str) -> list[Key]:
        """Raw text as this model's tokens, with its phrases joined."""
        if not isinstance(text, str):
            raise CorpusError(f"split takes one string, not {text!r:.60}")
        return self.reading.phrases.join(tokens_of(self.wv, text))

    @property
    def uses(self) -> set[str]:
        """By the names in `combinations.REFUSED`."""
        has_features = bool(self.wv.subwords and self.wv.subwords.feature_count)
        others = ["features"] * has_features + ["distributed"] * self.distributed
        return {*self.settings.uses, *others}

    @property
    def rank(self) -> int:
        """With `distributed`, which of the `rank_count` processes this is."""
        return self.runtime.ranks.rank

    @property
    def rank_count(self) -> int:
        return self.runtime.ranks.count

    @property
    def loss_history(self) -> list[float]:
        """The mean loss of a prediction in every epoch so far; NaN if an epoch made none."""
        return [math.nan if loss is None else loss for loss in self.network.history.loss]

    def get_latest_training_loss(self) -> float:
        """The total loss of the finished epochs in the latest call of `train`."""
        return self.network.history.running_loss
