"""What a model holds, as the attributes that gensim's users know."""

import math
from typing import Any, ClassVar

from w2v.api.attributes import Absent, OutputTable, Recorded, Setting, Structural, Tokenize
from w2v.api.sources import Source
from w2v.errors import SettingError
from w2v.model.encoded_corpus import EncodedCorpus
from w2v.model.network import Network
from w2v.model.settings import CORPUS_DEFAULTS, Runtime, Settings
from w2v.training.run import Report
from w2v.vectors import KeyedVectors


class ModelState:
    kind: ClassVar[str]  # gensim's name for the class
    vector_size, window, shrink_windows, sample = Structural(), Setting(), Setting(), Setting()
    alpha, min_alpha, epochs, seed = Setting(), Setting(), Setting(), Setting()
    min_count, max_final_vocab, tokenize = Setting(), Setting(), Tokenize()
    sg, cbow_mean, hs, negative, ns_exponent = Setting(), Setting(), Setting(), Setting(), Setting()
    context = Setting()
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
        self.chosen = frozenset(vars(settings))  # the others may take a first corpus's defaults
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
    def rank(self) -> int:
        """With `distributed`, which of the `rank_count` processes this is."""
        return self.runtime.ranks.rank if self.distributed else 0

    @property
    def rank_count(self) -> int:
        return self.runtime.ranks.count if self.distributed else 1

    @property
    def loss_history(self) -> list[float]:
        """The mean loss of a prediction in every epoch so far; NaN if an epoch made none."""
        return [math.nan if loss is None else loss for loss in self.network.history.loss]

    def get_latest_training_loss(self) -> float:
        """The total loss of the finished epochs in the latest call of `train`."""
        return self.network.history.running_loss

    def adopt_defaults(self, kind: str) -> None:
        """Those for a kind of corpus, in place of each setting that was not chosen."""
        defaults = CORPUS_DEFAULTS[kind]
        changes = {name: value for name, value in defaults.items() if name not in self.chosen}
        if "alpha" in self.chosen or self.optimizer != "sgd":
            changes["alpha"] = self.alpha
        self.settings = self.settings.changed(**changes)
