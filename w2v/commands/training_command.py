"""What `w2v train` does with its options."""

import time
from collections.abc import Callable
from typing import Any

from w2v.api.base import Model
from w2v.api.doc2vec import Doc2Vec
from w2v.api.keywords import configure
from w2v.api.word2vec import Word2Vec
from w2v.base.messages import log, remarks_on_stderr
from w2v.commands.inputs import corpus_kind, features_of, keywords_of, read_corpus
from w2v.commands.overwriting import check_output, is_model, keep_private
from w2v.commands.report import describe_corpus, print_report, report_of
from w2v.corpus import Corpus, LineSentence
from w2v.corpus.files.paths import input_files
from w2v.devices import choose_device
from w2v.errors import EmptyCorpusError, SettingError
from w2v.formats.fasttext_file import is_fasttext_file, read_fasttext
from w2v.formats.model_file import is_model_file, read_model_file
from w2v.formats.output import check_room, check_writable
from w2v.model.fasttext_network import network_from_fasttext
from w2v.model.settings import SUBWORD_DEFAULTS
from w2v.model.storage import load_network
from w2v.training.checkpoint import CHECKPOINT_SECONDS
from w2v.vectors import KeyedVectors, open_vectors


class TrainCommand:
    def __init__(self, given: dict[str, Any]) -> None:
        self.given = given
        self._every = (
            CHECKPOINT_SECONDS if given["checkpoint_every"] is None else given["checkpoint_every"]
        )

    def run(self) -> None:
        with remarks_on_stderr(not self.given["quiet"]):
            self.prepare()
            self.train()
            self.save_and_report()

    def prepare(self) -> None:
        """All that can be refused is refused before the reading, or else before the training."""
        given = self.given
        self.check_files()
        self.model, starting_vectors = _make_model(given)
        self.tokenizer = self._settled_tokenizer()
        if given["checkpoint"]:
            self.model.run_classes()[1](given["checkpoint"], self._every, self.model.settings)
        log.info("Training %s on %s", self.model.settings.objective_name, self.settle_device())
        started = time.perf_counter()
        self._extras = _read(self.model, self.read_corpus, starting_vectors, given)
        self._seconds = {"read": time.perf_counter() - started}
        self.check_room()

    def _settled_tokenizer(self) -> str:
        """Only a new model's is chosen by the text. A resumed run keeps the one it began with."""
        given = self.given
        if given["tokenize"] or len(self.model.wv):
            return self.model.tokenize
        if not (given["checkpoint"] and is_model_file(given["checkpoint"])):
            return "auto"
        saved = read_model_file(given["checkpoint"]).meta.get("settings", {})
        self.model.tokenize = saved.get("tokenize", "whitespace")
        return self.model.tokenize

    def read_corpus(self, partition: tuple[int, int] = (0, 1)) -> Corpus:
        return read_corpus(self.given, self.model, self.tokenizer, partition)

    def check_files(self) -> None:
        _check_files(self.given)

    def check_room(self) -> None:
        check_room(
            self.given["output"],
            sum(table.matrix.read().nbytes for table in self.model.network.tables()),
        )

    def settle_device(self) -> str:
        device, threads = choose_device(self.model.device), self.model.workers
        self.model.device = str(device)
        return f"{device} ({device.model or f'{threads} thread' + 's' * (threads > 1)})"

    def train(self) -> None:
        started = time.perf_counter()
        self.model.train(
            start_alpha=self.given["alpha"],
            checkpoint=self.given["checkpoint"],
            checkpoint_every=self._every,
        )
        assert self.model.report is not None
        if not self.model.report.kept:
            raise EmptyCorpusError("the corpus has nothing for this model, so none is written")
        in_epochs = self.model.report.seconds
        self._seconds |= {"prepare": time.perf_counter() - started - in_epochs, "train": in_epochs}

    def save_and_report(self) -> None:
        output, started = self.given["output"], time.perf_counter()
        self.model.save(output)
        report = report_of(
            self.model,
            output,
            self._extras,
            self._seconds | {"save": time.perf_counter() - started},
        )
        print_report(report, self.given)


def _check_files(given: dict[str, Any]) -> None:
    inputs = input_files(given["corpus"]) + [
        given[name] for name in ("init", "lock", "features") if given[name]
    ]
    check_output(given["output"], is_model, inputs, given["force"])
    if given["init"]:
        keep_private(given["init"])
    if checkpoint := given["checkpoint"]:
        check_writable(checkpoint, inputs)
        if checkpoint.resolve() == given["output"].resolve():
            raise SettingError("--checkpoint and --output must be different files")


def _make_model(given: dict[str, Any]) -> tuple[Model, KeyedVectors | None]:
    """A new model or the --init one, and any bare vectors to start from."""
    keywords, init, network, old, vectors = keywords_of(given), given["init"], None, None, None
    if init and is_model_file(init) and "settings" in read_model_file(init).meta:
        network, old = load_network(read_model_file(init, mapped=False))
        if old.documents and not given["documents"]:
            raise SettingError(f"{init} holds paragraph vectors. Add --documents to train it on")
        if (kind := network.history.kind) != "text" == corpus_kind(given) and not given["tokenize"]:
            option = "--graph" if kind == "graph" else "--session and --item"
            raise SettingError(
                f"{init} was trained with {option}. Add that, or --tokenize for text"
            )
    elif init and is_fasttext_file(init):
        network, old = network_from_fasttext(read_fasttext(init))
    elif init:
        vectors = open_vectors(init)
    for known in (network.words if network else None, vectors):
        if (
            known is not None
            and keywords.setdefault("vector_size", known.vector_size) != known.vector_size
        ):
            raise SettingError(f"--vector-size must be {known.vector_size}, as it is in {init}")

    of_doc2vec = {
        "documents": bool(given["documents"]),
        "tagged_lines": given["documents"] == "tagged",
    }
    if given["dbow_words"]:
        of_doc2vec["dbow_words"] = True
    if given["subwords"] and not old:
        keywords = SUBWORD_DEFAULTS | keywords
    settings, runtime = configure(keywords, old, **of_doc2vec)
    if old and (settings.ngrams != old.ngrams or (given["subwords"] and not old.ngrams)):
        raise SettingError(
            f"the n-grams of {init} cannot change. To add some, export its vectors first"
        )
    if settings.documents:
        return Doc2Vec.assemble(settings, runtime, network), vectors
    model = Word2Vec.assemble(settings, runtime, network)
    if not old:
        model.chosen = frozenset(keywords)
        model.adopt_defaults(corpus_kind(given))
    if given["features"]:
        model.add_features(features_of(given))
    model.check_subwords()
    return model, vectors


def _read(
    model: Model, read: Callable[[], Corpus], vectors: KeyedVectors | None, given: dict[str, Any]
) -> dict[str, Any]:
    """Builds the vocabulary and sets the locks. Returns what the report should say of that."""
    listed = (
        list(LineSentence(given["lock"]).sentences("whitespace", model.encoding))
        if given["lock"]
        else []
    )
    if given["lock_init"] and vectors is None:
        model.lock(model.wv)
        if isinstance(model, Doc2Vec):
            model.lock_tags(model.dv)
    found = len(model.wv)
    corpus = read()
    model.build_vocab(corpus, update=True)
    model.network.history.tagged_lines = given["documents"] == "tagged"
    if vectors is not None:
        found = model.init_vectors(vectors, lock=given["lock_init"])

    to_lock = list(dict.fromkeys(word for line in listed for word in model.split(" ".join(line))))
    known = list(filter(model.wv.has_index_for, to_lock))
    if given["lock"] and not known:
        raise SettingError(
            f"no word in {given['lock']} is in the vocabulary, so none can be locked"
        )
    if missing := len(to_lock) - len(known):
        log.warning("Warning: %s words in %s are not in the vocabulary", missing, given["lock"])
    model.lock(known)

    extras = describe_corpus(corpus)
    if isinstance(model, Doc2Vec):
        extras["tags"] = len(model.dv)
    if model.wv.subwords and model.wv.subwords.feature_count:
        extras["with_features"] = sum(map(model.wv.subwords.has_features, model.wv))
    if given["init"]:
        extras["found"] = found
    if given["init"] or given["lock"]:
        extras["locked"] = len(model.locked_words)
    return extras
