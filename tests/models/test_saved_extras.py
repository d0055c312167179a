"""Files with all that version 3 added, which every later w2v must open whole.

`python -m tests.models.test_saved_extras` wrote them. Never write them again.
"""

import json

import numpy as np
import pytest

from tests.models.planted import SENTENCES, SHAPE
from tests.models.test_saved_versions import folder
from w2v import Corpus, Ensemble, FastText

FOLDER = folder(3)
TEXTS = [" ".join(words) + ", New York" * (at % 9 == 0) for at, words in enumerate(SENTENCES)]


def answers(model, ensemble):
    vectors = model.wv["a1"], model.wv["a1x"], model.wv.vector_from_features(["red"])
    return [*np.concatenate(vectors).tolist(), *ensemble.similarity("a1", "new_york")]


def write_files():
    corpus, features = Corpus.from_texts(TEXTS).with_phrases(), {"a1": ["red"], "b1": ["blue"]}
    (model := FastText(corpus, features=features, bucket=200, **SHAPE)).save(
        FOLDER / "fasttext.w2v"
    )
    (ensemble := Ensemble(corpus, 3, **SHAPE)).save(FOLDER / "ensemble.w2v")
    (FOLDER / "answers.json").write_text(json.dumps(answers(model, ensemble)))


def test_they_give_the_answers_that_they_gave(device):
    model = FastText.load(FOLDER / "fasttext.w2v", device=device)
    expected = json.loads((FOLDER / "answers.json").read_text())
    assert answers(model, Ensemble.load(FOLDER / "ensemble.w2v")) == pytest.approx(
        expected, abs=1e-6
    )
    assert model.split("New York!") == ["new_york"]
    model.train(Corpus.from_texts(TEXTS), epochs=1, start_alpha=model.alpha / 10)
    assert model.loss_history[-1] == pytest.approx(model.loss_history[-2], rel=0.1)


if __name__ == "__main__":
    write_files()
