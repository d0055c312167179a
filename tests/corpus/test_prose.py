"""Text as people have it: raw, hard-wrapped, in folders and archives, among other files."""

import gzip
import io
import random
import tarfile
import zipfile

import pytest

from tests.corpus.checks import assert_holds, share_of
from tests.corpus.test_tables import tags_of
from tests.models.planted import trained
from tests.vectors.samples import run
from w2v import Corpus
from w2v.errors import CorpusError

BOOKS = {"a.txt": "one two\nthree\n", "b/c.txt": "four", "b/empty.txt": ""}


def tar_of(members, mode="w"):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode=mode) as archive:
        for name, content in members.items():
            data = content.encode() if isinstance(content, str) else content
            info = tarfile.TarInfo(f"./{name}")
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def zip_of(members):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in reversed(members):
            archive.writestr(name, members[name])
    return out.getvalue()


@pytest.mark.parametrize(
    ("text", "tokenizer"),
    [
        ("We seek peace, and we shall find it. Let us begin.", "words"),
        ("„Ja“, sagte er. Вот так, друг.", "words"),
        ("यह एक वाक्य है। दूसरा वाक्य यहाँ है।", "words"),
        ("we seek peace , and we shall find it .", "whitespace"),
        ("the u.s. grew 3.5 % in 1990. " * 9, "whitespace"),
        ("SKU-1, SKU-2, Apple_Inc. http://a.b/c? Node7:", "whitespace"),
        ("AAPL, MSFT, C++, C#", "whitespace"),
        ("Cased Words Without Stops " * 20 + "Mr. Smith", "whitespace"),
    ],
)
def test_only_raw_prose_is_split_into_words(write, text, tokenizer):
    assert Corpus.from_files(write(text)).tokenizer == tokenizer


def test_every_rank_chooses_by_the_start_of_the_whole(write):
    paths = [write("Peace, at last.\n" * 9), write("a b c d e f g h\n" * 9)]
    assert share_of(paths, 1, 2).tokenizer == "words"


@pytest.mark.parametrize(
    "text",
    [
        "我们今天去公园散步，天气非常好。",
        "私は毎朝コーヒーを飲みます",
        "วันนี้อากาศดีมากเราจึงออกไปเดินเล่น กัน",
    ],
)
@pytest.mark.parametrize("tokenizer", ["auto", "whitespace", "words"])
def test_text_without_spaces_must_be_segmented(write, text, tokenizer):
    with pytest.raises(CorpusError, match="Segment it"):
        Corpus.from_files(write(f"{text}\n" * 5), tokenize=tokenizer)
    assert list(Corpus.from_texts([text], tokenize=list)) == [list(text)]


@pytest.mark.parametrize(
    "text", ["我们 今天 去 公园 散步 ， 天气 好 。", "红色纯棉男士短袖衬衫 蓝色牛仔裤女士修身款"]
)
def test_segmented_text_and_long_ids_are_read(write, text):
    assert list(Corpus.from_files(write(text))) == [text.split()]


@pytest.mark.parametrize("seed", range(8))
def test_unwrap_joins_lines_up_to_a_blank_one(write, any_block_size, seed):
    rng = random.Random(seed)
    paragraphs = [[f"w{rng.randrange(9)}" for _ in range(rng.randrange(1, 40))] for _ in range(12)]

    def wrapped(some):
        texts = ("".join(word + rng.choice([" ", " ", "\n", " \r\n"]) for word in p) for p in some)
        return "\n" + "".join(text.strip() + rng.choice(["\n\n", "\n \n\n"]) for text in texts)

    paths = [write(wrapped(paragraphs[:6]).rstrip()), write(wrapped(paragraphs[6:]))]
    assert_holds(Corpus.from_files(paths, unwrap=True, workers=2), paragraphs)


@pytest.mark.parametrize("form", ["folder", "tar", "tar.xz", "zip"])
def test_each_file_is_a_document_with_its_name(write, tmp_path, any_block_size, form):
    members = BOOKS | {"b/z.gz": gzip.compress(b"five"), ".DS_Store": b"\0", "b/._c.txt": b"\0"}
    for name, content in members.items():
        write(content, f"folder/{name}")
    archives = {"tar": tar_of(members), "tar.xz": tar_of(members, "w:xz"), "zip": zip_of(members)}
    path = write(archives[form], "books") if form in archives else tmp_path / "folder"
    assert list(Corpus.from_files(path)) == [["one", "two"], ["three"], ["four"], ["five"]]
    corpus = Corpus.from_files(path, documents="files")
    assert_holds(corpus, [["one", "two", "three"], ["four"], [], ["five"]])
    assert (corpus.tags.keys, corpus.file_count) == ([*BOOKS, "b/z.gz"], 4)
    halves = [share_of(path, rank, 2) for rank in range(2)]
    assert [*halves[0], *halves[1]] == list(Corpus.from_files(path))


def test_files_of_one_name_keep_their_paths(write):
    paths = [write("a", "x/book.txt"), write("b", "y/book.txt")]
    assert tags_of(Corpus.from_files(paths, documents="files")) == [[str(path)] for path in paths]


@pytest.mark.parametrize(("name", "text"), [("a.html", "<div>Hi"), ("a.json", '["Hi"]')])
def test_a_fragment_is_known_by_its_name(write, name, text):
    with pytest.raises(CorpusError, match=f"is {name[2:].upper()}"):
        Corpus.from_files(write(text, name))


def test_bad_bytes_can_be_replaced(write, any_block_size):
    data = b"caf\xe9 au lait\n" * 30
    for path in write(data), write(gzip.compress(data)):
        assert_holds(Corpus.from_files(path, errors="replace"), [["caf\ufffd", "au", "lait"]] * 30)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.7\n\xe2\xe3", "a PDF"),
        (b"\n<!DOCTYPE html>\n<p>Hello", "HTML"),
        (gzip.compress(b"<?xml version='1.0'?><html><p>"), "HTML"),
        (b"<?xml version='1.0'?><mediawiki>", "XML"),
        (b'[{"text": "a"}]', "JSON, but not JSON Lines"),
        (b'{\n  "text": "a"\n}', "JSON, but not JSON Lines"),
        (b"\x89PNG\r\n", "a picture"),
        (b"\x80\x04\x95", "a Python pickle"),
        (zip_of({"[Content_Types].xml": "<a/>"}), "an office document"),
        (zip_of({"inner.zip": zip_of(BOOKS)}), "an archive in an archive"),
        (zip_of(BOOKS)[:-30], "a damaged archive"),
        (tar_of(BOOKS)[:1024], "a truncated archive"),
        (tar_of({"a": "word " * 999})[:2000], "a damaged archive"),
        (tar_of(BOOKS) * 2, "a damaged archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_named(write, data, kind):
    path = write(data, "folder/odd")
    for given in path, path.parent:
        with pytest.raises(CorpusError, match=f"odd is {kind}") as caught:
            Corpus.from_files(given)
        assert "encoding" not in str(caught.value)


@pytest.mark.parametrize(
    "name", ["m.w2v", "v.vec", "v.txt.gz", "v.bin", "v.tsv", "v.npy", "v.csv", "v.parquet", "glove"]
)
def test_models_and_exports_are_never_trained_on(write, tmp_path, name):
    folder = write("a b\n", "folder/text").parent
    (model := trained("cpu")).save(folder / "m.w2v")
    if name == "glove":
        model.wv.save_word2vec_format(folder / name, write_header=False)
    elif name != "m.w2v":
        assert run("export", folder / "m.w2v", folder / name).exit_code == 0
    corpus = Corpus.from_files(folder)
    assert (list(corpus), corpus.file_count) == ([["a", "b"]], 1)
    with pytest.raises(CorpusError, match=r"is a (model|file of|table of|NumPy).*not a corpus"):
        Corpus.from_files(folder / name)
