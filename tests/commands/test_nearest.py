import json
import subprocess
import sys

import pytest

from tests.vectors.samples import random_vectors, royals, run, vectors_of, write_model


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "m.w2v", royals(), tokenize="whitespace")


def best(*arguments, stdin=None):
    """The nearest word for each query."""
    result = run("nearest", *arguments, "--json", stdin=stdin)
    assert result.exit_code == 0, result.stderr
    return [json.loads(line)[0]["word"] for line in result.stdout.splitlines()]


def test_it_prints_word_tab_cosine(model):
    result = run("nearest", model, "king", "--topn", 2)
    assert (result.stdout, result.stderr) == ("prince\t0.9600\nman\t0.6000\n", "")


def test_json_is_a_list_of_words_and_scores(model):
    result = run("nearest", model, "king", "woman", "--minus", "man", "--topn", 1, "--json")
    assert json.loads(result.stdout) == [{"word": "queen", "score": pytest.approx(0.9179, 1e-4)}]


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.bin.gz"])
def test_a_word2vec_file_will_do_as_the_model(tmp_path, name):
    royals().save_word2vec_format(tmp_path / name, binary="bin" in name)
    assert best(tmp_path / name, "king") == ["prince"]


def test_standard_input_holds_a_query_a_line(model):
    queries = "\ufeffking\r\nking woman -man\rking woman --minus man\nking woman - man"
    assert best(model, stdin=queries.encode()) == ["prince", "queen", "queen", "queen"]
    assert best(model, "--minus", "man", stdin="king woman\n") == ["queen"]


def test_a_bad_line_gets_an_empty_answer_and_the_rest_go_on(model):
    result = run("nearest", model, "--topn", 1, stdin="king\nqeuen\nman\n")
    assert result.exit_code == 1
    assert result.stdout == "prince\t0.9600\n\n\nprince\t0.8000\n\n"
    assert "line 2: 'qeuen'" in result.stderr


def test_a_blank_line_gets_an_empty_answer(model):
    result = run("nearest", model, "--topn", 1, stdin="\nking\n \t\nman\n")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout == "\nprince\t0.9600\n\n\nprince\t0.8000\n\n"


def test_standard_input_must_be_utf8(model):
    assert "not UTF-8" in run("nearest", model, stdin=b"caf\xe9\n").stderr


def test_an_unknown_word_gets_the_closest_spellings(model):
    result = run("nearest", model, "King")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr == "Error: 'King' is not in the vocabulary. Closest spellings: 'king'\n"


def test_the_models_tokenizer_is_applied_unless_the_word_is_a_key(tmp_path):
    vectors = royals()
    vectors.add_vectors(["Queen", "café"], [[0, 0, 1], [0, -1, 0]])
    model = write_model(tmp_path / "m", vectors, tokenize="words")
    assert best(model, "King,") == ["prince"]
    assert best(model, "KING woman", "--minus", "Man!") == ["queen"]
    assert best(model, "Queen") == ["apple"]
    assert best(model, "Cafe\u0301") == ["woman"]
    assert "'?!' is not in the vocabulary" in run("nearest", model, "?!").stderr


def test_digits_find_an_integer_key_unless_the_string_is_one(tmp_path):
    vectors = vectors_of({10**9: [1, 0], -4: [1, 0.1], "7": [0, 1], 7: [1, 0.3], "x": [0.1, 1]})
    model = write_model(tmp_path / "m", vectors)
    assert best(model, stdin="1000000000\n-4\n7\n") == [-4, 10**9, "x"]


def test_documents_are_found_by_their_whole_tag(tmp_path):
    words = royals()
    words.refusal = "PV-DBOW trains no word vectors"
    words.mark_untrained(list(range(6)))
    tags = vectors_of({"First Post": [1, 0], 2: [1, 1], "other": [-1, 1]})
    model = write_model(tmp_path / "m", words, tags, tokenize="words")
    assert best(model, "First Post", "--documents") == [2]
    assert best(model, "--documents", stdin="First Post\n2\n") == [2, "First Post"]
    assert "trains no word vectors" in run("nearest", model, "king").stderr


def test_a_model_without_documents_says_so(model):
    assert "no document vectors" in run("nearest", model, "king", "--documents").stderr


def test_any_word_stays_one_cell_and_is_exact_in_json(tmp_path):
    keys = ["a", "tab\tbed", "two\nlines", "\x1b[2J", "\udce9", ""]
    model = write_model(tmp_path / "m", random_vectors(keys))
    cells = {line.split("\t")[0] for line in run("nearest", model, "a").stdout.splitlines()}
    assert cells == {r"tab\tbed", r"two\nlines", r"\x1b[2J", r"\udce9", "''"}
    listed = json.loads(run("nearest", model, "a", "--json").stdout)
    assert {entry["word"] for entry in listed} == set(keys[1:])


def test_it_imports_no_heavy_library(tmp_path):
    model = write_model(tmp_path / "m", royals(), tokenize="words")
    command = [sys.executable, "-X", "importtime", "-m", "w2v", "nearest", model, "King"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.stdout.startswith("prince\t")
    assert "numpy" in imported
    assert not imported & {"cupy", "numba", "scipy", "matplotlib"}
