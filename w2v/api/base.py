"""What Word2Vec and Doc2Vec share: training, locks, inference and files."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, Self

import numpy as np

from w2v.api.callbacks import check_callbacks
from w2v.api.from_gensim import network_from_gensim
from w2v.api.keywords import DEFAULT, RUNTIME_NAMES, SETTING_NAMES, check_keywords, take
from w2v.api.reading import CorpusReader
from w2v.api.sources import Source
from w2v.base.combinations import check_combination
from w2v.base.keys import Key, PathLike
from w2v.corpus.files.unpacking import Encoding
from w2v.devices import choose_device
from w2v.errors import FormatError, SettingError, TrainingError
from w2v.formats.exported_tables import RECOMMENDATIONS
from w2v.formats.model_file import ModelFile, read_model_file, wants_mapping
from w2v.model import locks, prediction
from w2v.model.encoded_corpus import EncodedCorpus, learn_vocabulary
from w2v.model.network import Network
from w2v.model.recommending.histories import Histories, excluded
from w2v.model.recommending.ranking import Ranker
from w2v.model.recommending.session_lists import SessionLists, read_sessions
from w2v.model.recommending.unseen_items import add_unseen_items
from w2v.model.settings import Runtime, Settings, resolve_settings
from w2v.model.storage import load_network, save_network
from w2v.training.checkpoint import CHECKPOINT_SECONDS, Checkpoint
from w2v.training.preparation import Freeze
from w2v.training.run import Run
from w2v.vectors import KeyedVectors
from w2v.vectors.keyed_vectors import check_save_keywords
from w2v.vectors.splitting import read_new_text, tokens_of
from w2v.vectors.subwords import Subwords

if TYPE_CHECKING:
    from w2v.model.inference import Inference
    from w2v.model.recommending.learning import Lesson


class Model(CorpusReader):
    total_train_time = 0.0  # seconds in this process: in the file, it would change the bytes
    keeps_counts = True  # of a log. The runs of an ensemble or a comparison have no use for them

    @classmethod
    def assemble(cls, settings: Settings, runtime: Runtime, network: Network | None = None) -> Self:
        """A model from its parts."""
        model = cls.__new__(cls)
        Model.__init__(model, settings, runtime, network)
        return model

    def _configure(self, keywords: dict[str, Any], *uses: str) -> None:
        """What each class's constructor does with its keywords, up to the corpus."""
        given = {name: value for name, value in keywords.items() if value is not DEFAULT}
        settings, runtime = take(given, SETTING_NAMES), take(given, RUNTIME_NAMES)
        tokenizer, features = given.pop("tokenize", "whitespace"), given.pop("features", None)
        check_keywords(given)
        Model.__init__(self, resolve_settings(settings, {*uses, "text"}), Runtime(**runtime))
        chosen = [name for name, value in settings.items() if value is not None or name != "alpha"]
        self.given = {name: getattr(self.settings, name) for name in chosen}
        self.tokenize = tokenizer
        if "subwords" in uses:  # even with max_n=0, which turns them off
            self.given |= self.settings.ngrams._asdict()
        if features is not None:
            self.add_features(features)

    def add_features(self, features: Any) -> None:
        """From now on, each of these keys is the mean of its own row and its features' rows."""
        if isinstance(features, str | os.PathLike):
            from w2v.corpus.tables.features import read_features

            features = read_features(features, Encoding(self.encoding), None)
        subwords = self.wv.subwords or Subwords(self.vector_size, self.settings.ngrams)
        subwords.add_features(features)
        self.wv.subwords = subwords
        if self.network.recommender:
            add_unseen_items(self._built(), self.settings, self.device)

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
        check_combination(self.uses)
        choose_device(self.device)  # a missing GPU is reported before the reading
        source = Source(corpus_iterable, corpus_file)
        corpus = self._read(source, is_first=not len(self.wv))
        check_combination({*self.uses, corpus.kind})  # with the defaults that it has brought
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
        run_class, checkpoint_class = run_classes(self.runtime)
        saver = (
            None if checkpoint is None else checkpoint_class(checkpoint, checkpoint_every, settings)
        )
        callbacks = check_callbacks(callbacks)
        freeze = self._freeze(train_words, train_outputs)
        check_combination(self.uses)
        encoded = self._encoded(Source(corpus_iterable, corpus_file))
        lesson = self._lesson(encoded)
        shown = lesson.encoded if lesson else encoded
        run = run_class(
            self.network, settings, self.runtime, shown, freeze, saver, start_alpha is not None
        )
        earlier = self.settings
        self.epochs = settings.epochs  # as in gensim, for callbacks to read
        try:
            with lesson.begun() if lesson else contextlib.nullcontext():
                self.report = run.train(partial(self._notify, callbacks) if callbacks else None)
        except TrainingError:
            self.settings = earlier
            self.network.check_weights()  # an edit may be to blame, and not alpha
            raise
        finally:
            if not self._has_users_corpus(corpus_iterable):
                encoded.corpus.tokens.on_cards.clear()
            run.release_memory()
        self.total_train_time += self.report.seconds
        if lesson and self.report.kept:
            with self.runtime.ranks.together():
                lesson.finish()
        return self.report.kept, self.report.words

    def _lesson(self, encoded: EncodedCorpus) -> "Lesson | None":
        """A model that has counts takes lists of items for sessions too."""
        kind, settings = encoded.corpus.kind, self.settings
        is_log = kind == "sessions" or (kind == "text" and self.network.recommender)
        if not (is_log and self.keeps_counts and settings.negative and settings.word_window):
            return None
        from w2v.model.recommending.learning import Lesson

        with self.runtime.ranks.together():
            return Lesson(self.network, settings, self.runtime, encoded)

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
            doc_words = tokens_of(self.wv, doc_words)
        return self.inference(alpha, min_alpha, epochs).one(doc_words)

    def infer_vectors(
        self,
        documents: Any = None,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        corpus_file: Any = None,
    ) -> np.ndarray:
        """`infer_vector` for each text, list or line. One with no known word gets a row of NaN."""
        self._built()
        inference = self.inference(alpha, min_alpha, epochs)
        texts = read_new_text(self.wv, documents, corpus_file, self.workers, encoding=self.encoding)
        return inference.many(texts)

    def inference(
        self, alpha: float | None, min_alpha: float | None, epochs: int | None
    ) -> "Inference":
        from w2v.model.inference import Inference  # and Numba, which loading a model does not need

        settings = self.settings.for_inference(alpha, min_alpha, epochs)
        return Inference(self._built(thorough=False), settings, self.runtime, epochs is None)

    def embed(self, texts: Any = None, corpus_file: Any = None) -> np.ndarray:
        """`wv.embed`: the weighted sum of each text's word vectors."""
        return self.wv.embed(texts, corpus_file, encoding=self.encoding, workers=self.workers)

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
        exclude: Iterable[Iterable[Key]] | None = None,
        repeats: bool = False,
        device: str | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest next items after each history, oldest item first: (rows of `wv`, scores).

        A history's own items are left out unless `repeats`, and so are those of its list in
        `exclude`. A history with no known item gets the most popular.
        """
        ranker = self.ranker(topn, among, repeats, device)
        asked = Histories.of_items(self.wv, histories)
        return ranker.rank(asked, excluded(self.wv, exclude, asked.count))

    def recommend_table(
        self,
        log: Any,
        topn: int = 10,
        among: Any = None,
        exclude: Any = None,
        repeats: bool = False,
        device: str | None = None,
        **reading: Any,
    ) -> Any:
        """The same for every session of a log, as an Arrow table: session, item, rank, score.

        The log is read as the model's was, but for the options of `Corpus.from_events` that are
        given. `exclude` is a dict of lists, by session.
        """
        from w2v.formats.table_writer import rankings_table

        ranker = self.ranker(topn, among, repeats, device)
        lists = SessionLists(
            ranker, read_sessions(log, self.reading, reading, self.workers), exclude
        )
        return rankings_table(RECOMMENDATIONS, lists.ids, self.wv.index_to_key, lists)

    def ranker(self, topn: int, among: Any, repeats: bool, device: str | None) -> Ranker:
        runtime = self.runtime.changed(device=device) if device else self.runtime
        return Ranker(self._built(thorough=False), self.settings, runtime, topn, among, repeats)

    def output_vectors(self) -> KeyedVectors:
        """`syn1neg` with the words' keys and counts, so that both export in one order."""
        if self._built().outputs.is_zero():
            raise SettingError(
                "the model has no output vectors: only negative sampling trains them. Train it "
                "with --negative above 0"
            )
        return KeyedVectors.from_table(self.wv.index_to_key, self.network.outputs, self.wv.counts)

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
        return cls.from_model_file(file, Runtime(device, workers, distributed=distributed))

    @classmethod
    def from_model_file(cls, file: ModelFile, runtime: Runtime) -> Self:
        network, settings = load_network(file)
        if settings.documents != hasattr(cls, "dv"):
            kind = file.meta["kind"]
            raise FormatError(f"{file.path} holds a {kind} model. Open it with {kind}.load")
        runtime = runtime.changed(tagged_lines=network.history.tagged_lines)
        return cls.assemble(settings, runtime, network)

    @classmethod
    def from_gensim(cls, model: Any, device: str = "auto", workers: Any = None) -> Self:
        """A copy of a whole model that gensim has loaded, to infer with or to train on."""
        network, settings = network_from_gensim(model, cls.kind)
        return cls.assemble(settings, Runtime(device, workers), network)


def run_classes(runtime: Runtime) -> tuple[type[Run], type[Checkpoint]]:
    if runtime.ranks.count == 1:
        return Run, Checkpoint
    from w2v.training.distributed.together import DistributedRun, SharedCheckpoint

    return DistributedRun, SharedCheckpoint
