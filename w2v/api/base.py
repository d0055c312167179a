"""What Word2Vec and Doc2Vec share, which is all but their constructors."""

import dataclasses
import math
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, BinaryIO, ClassVar, Self

import numpy as np

from w2v.api.attributes import Absent, OutputTable, Recorded, Setting, Structural, Tokenize
from w2v.api.callbacks import check_callbacks
from w2v.api.from_gensim import network_from_gensim
from w2v.api.keywords import check_keywords
from w2v.api.sources import Source, as_corpus_if_texts, with_integers
from w2v.corpus import Corpus
from w2v.corpus.tokenizers import CUSTOM, tokenize
from w2v.devices import choose_device
from w2v.errors import CorpusError, FormatError, SettingError, TrainingError, UnsupportedError
from w2v.formats.model_file import read_model_file, wants_mapping
from w2v.keys import Key, PathLike
from w2v.model import inference, locks, prediction, recommendation
from w2v.model.encoded_corpus import EncodedCorpus, encode, learn_vocabulary
from w2v.model.network import Network
from w2v.model.storage import load_network, save_network
from w2v.settings import CORPUS_DEFAULTS, Runtime, Settings
from w2v.training.checkpoint import CHECKPOINT_SECONDS, Checkpoint
from w2v.training.preparation import Freeze
from w2v.training.run import Report, Run
from w2v.vectors import KeyedVectors
from w2v.vectors.keyed_vectors import check_save_keywords


class Model:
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

    @classmethod
    def assemble(cls, settings: Settings, runtime: Runtime, network: Network | None = None) -> Self:
        """A model from its parts."""
        model = cls.__new__(cls)
        Model.__init__(model, settings, runtime, network)
        return model

    def _start(self, corpus: Any, corpus_file: Any, callbacks: Sequence[Any]) -> None:
        if corpus is not None or corpus_file is not None:
            callbacks = check_callbacks(callbacks)
            self.build_vocab(corpus, corpus_file)
            self.train(callbacks=callbacks)
            self._latest = None  # its token ids may take gigabytes
        elif callbacks:
            warnings.warn(
                "with no corpus, the callbacks are unused: give them to train", stacklevel=3
            )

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

    def split(self, text: str) -> list[Key]:
        """Raw text as this model's tokens, with its phrases joined."""
        if not isinstance(text, str):
            raise CorpusError(f"split takes one string, not {text!r:.60}")
        tokens = self.tokenize(text) if callable(self.tokenize) else tokenize(text, self.tokenize)
        return self.network.phrases.join(tokens)

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        update: bool = False,
        **gensim_keywords: Any,
    ) -> None:
        """Read a corpus, and give its words vectors. With `update`, add to those that exist."""
        check_keywords(gensim_keywords)
        if len(self.wv) and not update:
            raise TrainingError("the model has a vocabulary. To add to it, pass update=True")
        self.check_subwords()
        choose_device(self.device)  # a missing GPU is reported before the reading
        source = Source(corpus_iterable, corpus_file)
        corpus = self._read(source, is_first=not len(self.wv))
        encoded = learn_vocabulary(self.network, corpus, self.settings, self.workers)
        self._latest = source.remembered(), encoded
        if source.file is not None:
            self.network.history.tagged_lines = bool(self.runtime.tagged_lines)

    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        *,
        callbacks: Sequence[Any] = (),
        train_words: bool = True,
        train_outputs: bool = True,
        checkpoint: PathLike | None = None,
        checkpoint_every: float = CHECKPOINT_SECONDS,
        **gensim_keywords: Any,
    ) -> tuple[int, int]:
        """Train on a corpus, or with none on the one that `build_vocab` read.

        The corpus is counted as it is read, so the two totals are not needed. `train_words` and
        `train_outputs` can hold whole tables still. Returns (words trained, words read).
        """
        check_keywords(gensim_keywords)
        settings = self.settings.for_run(start_alpha, end_alpha, epochs)
        if checkpoint is None and checkpoint_every != CHECKPOINT_SECONDS:
            raise SettingError("checkpoint_every needs checkpoint, the file to save to")
        run_class, checkpoint_class = self.run_classes()
        saver = (
            None if checkpoint is None else checkpoint_class(checkpoint, checkpoint_every, settings)
        )
        callbacks = check_callbacks(callbacks)
        freeze = self._freeze(train_words, train_outputs)
        self.check_subwords()
        encoded = self._encoded(Source(corpus_iterable, corpus_file))
        run = run_class(
            self.network, settings, self.runtime, encoded, freeze, saver, start_alpha is not None
        )
        earlier = self.settings
        self.epochs = settings.epochs  # as in gensim, for callbacks to read
        try:
            self.report = run.train(partial(self._notify, callbacks) if callbacks else None)
        except TrainingError:
            self.settings = earlier
            self.network.check_weights()  # an edit may be to blame, and not alpha
            raise
        finally:
            if not self._has_users_corpus(corpus_iterable):
                encoded.corpus.tokens.on_cards.clear()
            run.release_memory()
        return self.report.kept, self.report.words

    def check_subwords(self) -> None:
        if self.wv.subwords and self.optimizer != "sgd":
            raise UnsupportedError(
                f"subwords and features need optimizer sgd, not {self.optimizer}"
            )
        if self.wv.subwords and self.rank_count > 1:
            raise UnsupportedError("subwords and features cannot be distributed. Use one process")

    def run_classes(self) -> tuple[type[Run], type[Checkpoint]]:
        if self.rank_count == 1:
            return Run, Checkpoint
        from w2v.distributed.together import DistributedRun, SharedCheckpoint

        return DistributedRun, SharedCheckpoint

    def _has_users_corpus(self, given: Any) -> bool:
        """A `Corpus` of the user's keeps its ids on the card, for the next model."""
        return isinstance(given, Corpus) or bool(
            self._latest and isinstance(self._latest[0].iterable, Corpus)
        )

    def _freeze(self, train_words: bool, train_outputs: bool) -> Freeze:
        network = self._built()
        if not train_outputs and network.knows_nothing(self.settings):
            raise SettingError("train_outputs=False needs a model that has been trained before")
        if not (train_words or train_outputs or self.settings.documents):
            raise SettingError("with train_words=False and train_outputs=False nothing is trained")
        return Freeze(words=not train_words, outputs=not train_outputs)

    def _notify(self, callbacks: Sequence[Any], event: str) -> None:
        planned = self.settings
        for callback in callbacks:
            if hook := getattr(callback, event, None):
                hook(self)
        if self.settings != planned and event != "on_train_end":
            raise TrainingError(
                f"{event} changed a setting, and a run keeps those it began with. For a schedule "
                "of your own, call train for each epoch with start_alpha and end_alpha"
            )

    def _encoded(self, source: Source) -> EncodedCorpus:
        if self._latest and source.stands_for(self._latest[0]):
            return self._latest[1]
        corpus, earlier = self._read(source), self._latest and self._latest[1]
        if earlier and earlier.corpus.keys is corpus.keys and not corpus.tags:  # a sample of it
            return dataclasses.replace(earlier, corpus=corpus)
        return encode(self.network, corpus)

    def _read(self, source: Source, is_first: bool = False) -> Corpus:
        def read(partition: tuple[int, int] = (0, 1)) -> Corpus:
            documents = bool(self.settings.documents)
            corpus = source.read(
                self.tokenize, self.runtime, self.padding_to_read, documents, partition
            )
            if is_first:
                self._adopt_tokenizer(corpus)
                self.adopt_defaults(corpus.kind)
            return self._in_own_tokens(corpus)

        if self.rank_count == 1:
            return with_integers(read(), self.network)
        from w2v.distributed.partition import read_together

        return with_integers(read_together(source.paths, read, self.runtime.ranks), self.network)

    @property
    def padding_to_read(self) -> Any:
        """A model that has trained -1 need not ask whether it is padding."""
        return None if self.padding is ... and self.wv.has_index_for(-1) else self.padding

    def _adopt_tokenizer(self, corpus: Corpus) -> None:
        """A model splits all later text as its first corpus was split."""
        if self.tokenize not in ("whitespace", corpus.tokenizer):
            warnings.warn(
                f"tokenize={self.tokenize!r} is unused, as the corpus is split already. For raw "
                "text, use Corpus.from_texts",
                stacklevel=5,
            )
        self.tokenize = corpus.tokenizer or "whitespace"

    def adopt_defaults(self, kind: str) -> None:
        """Those for a kind of corpus, in place of each setting that was not chosen."""
        defaults = CORPUS_DEFAULTS[kind]
        changes = {name: value for name, value in defaults.items() if name not in self.chosen}
        if "alpha" in self.chosen or self.optimizer != "sgd":
            changes["alpha"] = self.alpha
        self.settings = self.settings.changed(**changes)

    def _in_own_tokens(self, corpus: Corpus) -> Corpus:
        theirs = CUSTOM if callable(corpus.tokenizer) else corpus.tokenizer
        if theirs not in (None, self.settings.tokenize):
            raise CorpusError(
                f"the corpus was split by the {theirs} tokenizer, and the model's is "
                f"{self.settings.tokenize}. Read it with tokenize=model.tokenize"
            )
        return corpus.joined(self.network.phrases)

    def _built(self, thorough: bool = True) -> Network:
        if len(self.wv) < 2:
            raise TrainingError("the model has no vocabulary yet. Call build_vocab first")
        self.network.fit_tables(self.settings, thorough)
        return self.network

    def lock(self, words: Iterable[Key]) -> None:
        """Keep these words' vectors as they are, to the bit, in all later training."""
        locks.set_locks(self._built().words, words, True)

    def unlock(self, words: Iterable[Key]) -> None:
        locks.set_locks(self._built().words, words, False)

    @property
    def locked_words(self) -> list[Key]:
        return locks.locked_keys(self.wv)

    def init_vectors(self, keyed_vectors: Any, lock: bool = False) -> int:
        """Start from these vectors (w2v's or gensim's), for the words that both have.

        Returns how many that is. With `lock`, they are locked.
        """
        return locks.adopt_vectors(self._built().words, keyed_vectors, lock)

    def infer_vector(
        self,
        doc_words: str | Iterable[Key],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> np.ndarray:
        """A vector for a text or its tokens. It depends only on those and on the model."""
        if isinstance(doc_words, str):
            doc_words = self.split(doc_words)
        settings = self.settings.for_inference(alpha, min_alpha, epochs)
        return inference.infer_one(self._built(thorough=False), settings, self.runtime, doc_words)

    def infer_vectors(
        self,
        documents: Any = None,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        corpus_file: Any = None,
    ) -> np.ndarray:
        """`infer_vector` for each text, list or line. One with no known word gets a row of NaN."""
        network, settings = self._built(), self.settings.for_inference(alpha, min_alpha, epochs)
        source = Source(as_corpus_if_texts(documents, self.tokenize, self.workers), corpus_file)
        corpus = self._in_own_tokens(
            source.read(self.tokenize, self.runtime, None, documents=False)
        )
        return inference.infer_many(network, settings, self.runtime, corpus)

    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int = 10
    ) -> list[tuple[Key, float]] | None:
        """The likeliest words beside a context, with probabilities; None if it is all unknown."""
        (hidden,) = prediction.pooled_contexts(self._built(), self.settings, [context_words_list])
        if np.isnan(hidden[0]):
            warnings.warn("no word of the context is in the vocabulary", stacklevel=2)
            return None
        return prediction.likeliest_words(self.network, self.settings, hidden, topn)

    def predict_output_words(
        self,
        contexts: Iterable[Iterable[Key]],
        topn: int = 10,
        among: Any = None,
        device: str | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same ranking for many contexts: (rows of `wv`, dot products), a context a row."""
        hidden = prediction.pooled_contexts(self._built(), self.settings, contexts)
        return prediction.best_outputs(
            self.network, self.settings, hidden, topn, among, device or self.device
        )

    def recommend(
        self,
        histories: Iterable[Iterable[Key]],
        topn: int = 10,
        among: Any = None,
        device: str | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest next items after each history, oldest item first: (rows of `wv`, scores).

        A history's own items are left out. One with no known item gets the most popular.
        """
        return recommendation.recommend(
            self._built(thorough=False),
            self.settings,
            histories,
            topn,
            among,
            device or self.device,
        )

    def save(self, fname_or_handle: PathLike | BinaryIO, **gensim_keywords: Any) -> None:
        """Write one file that holds all that is needed to train on."""
        check_save_keywords(gensim_keywords)
        save_network(fname_or_handle, self.network, self.settings)

    @classmethod
    def load(
        cls,
        fname: PathLike,
        mmap: str | None = None,
        device: str = "auto",
        workers: Any = None,
        distributed: bool = False,
    ) -> Self:
        """With `mmap="r"` the tables are read as needed. Edits never reach the file."""
        file = read_model_file(fname, wants_mapping(mmap))
        network, settings = load_network(file)
        if settings.documents != hasattr(cls, "dv"):
            kind = file.meta["kind"]
            raise FormatError(f"{fname} holds a {kind} model. Open it with {kind}.load")
        tagged = network.history.tagged_lines
        return cls.assemble(
            settings,
            Runtime(device, workers, tagged_lines=tagged, distributed=distributed),
            network,
        )

    @classmethod
    def from_gensim(cls, model: Any, device: str = "auto", workers: Any = None) -> Self:
        """A copy of a whole model that gensim has loaded, to infer with or to train on."""
        network, settings = network_from_gensim(model, cls.kind)
        return cls.assemble(settings, Runtime(device, workers), network)

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)
