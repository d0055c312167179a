"""Written for gensim, as its tutorials are."""

import sys

import gensim
from gensim.models import KeyedVectors, Phrases, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.fasttext import FastTextKeyedVectors
from gensim.test.utils import common_texts


class Epochs(CallbackAny2Vec):
    done = 0

    def on_epoch_end(self, model):
        self.done += 1


assert gensim.__version__.startswith("4.")
assert gensim.models.doc2vec.FAST_VERSION > -1
lines = [f"In {year}, New York had {word}." for year, word in enumerate(["rain", "snow"] * 30)]
sentences = [gensim.utils.simple_preprocess(line) for line in lines]
phraser = gensim.models.phrases.Phraser(Phrases(sentences, 5, 0.1, connector_words=["in"]))
gensim.utils.save_as_line_sentence(phraser[sentences], "text.txt")

epochs = Epochs()
model = Word2Vec(gensim.models.word2vec.LineSentence("text.txt"), workers=1, callbacks=[epochs])
model.wv.save("words.kv")
words = KeyedVectors.load("words.kv", mmap="r")
assert (words[1] == model.wv["new_york"]).all()
assert epochs.done == 5

documents = gensim.models.doc2vec.TaggedLineDocument("text.txt")
assert len(gensim.models.Doc2Vec(documents, workers=1).dv) == 60

subwords = gensim.models.FastText(common_texts, min_count=1, bucket=100, workers=1)
subwords.wv.save("subwords.kv")
assert isinstance(subwords.wv, FastTextKeyedVectors)
assert not isinstance(words, FastTextKeyedVectors)
assert (FastTextKeyedVectors.load("subwords.kv")["graphs"] == subwords.wv["graphs"]).all()

if __name__ == "__main__":
    print(type(model).__module__, sys.argv[1:], sys.path[0] + "/tutorial.py" == __file__)
    sys.exit(3)
