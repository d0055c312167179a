import json

import pytest

from tests.vectors.samples import royals, run, write_model


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model("m", royals())
    (tmp_path / "q").write_text(": sex\nMan King Woman Queen\nman king woman apple\n: x\na b c d\n")
    (tmp_path / "p").write_text("king\tprince\t9\nking\tman\t5\nking\tapple\t0\nking\tx\t3\n")
    (tmp_path / "flat").write_text("king\tprince\t1\nking\tman\t1\n")


def test_each_file_gets_a_line_with_its_score_and_coverage():
    assert run("evaluate", "m", "--analogies", "q", "--pairs", "p", "--pairs", "flat").stdout == (
        "q\taccuracy 50.0%\t2 of 3 questions\t9.5% to 90.5%\n"
        "p\tSpearman 1.000\t3 of 4 pairs\t1.000 to 1.000\n"
        "flat\tSpearman undefined\t2 of 2 pairs\tundefined to undefined\n"
    )


def test_json_has_each_section_and_no_nan():
    result = run("evaluate", "m", "--analogies", "q", "--pairs", "flat", "--json")
    half = {"accuracy": 0.5, "correct": 1, "scored": 2}
    nothing = {"accuracy": None, "correct": 0, "scored": 0}
    sections = [{"section": "sex", **half}, {"section": "x", **nothing}]
    report = json.loads(result.stdout)
    assert report["pairs"][0].pop("interval") == [None, None]
    assert report["analogies"][0].pop("interval") == pytest.approx([0.095, 0.905], abs=1e-3)
    assert report == {
        "model": "m",
        "analogies": [{"file": "q", **half, "total": 3, "sections": sections}],
        "pairs": [{"file": "flat", "spearman": None, "pearson": None, "scored": 2, "total": 2}],
    }


def test_something_to_score_must_be_given():
    assert run("evaluate", "m").exit_code == 2


@pytest.mark.parametrize(("option", "line"), [("--analogies", "a b c d"), ("--pairs", "a b 1")])
def test_a_set_of_unknown_words_is_an_error_and_not_a_zero(tmp_path, option, line):
    (tmp_path / "foreign").write_text(line)
    result = run("evaluate", "m", option, "foreign")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: foreign: ")
