"""Every session's list, and scores on a later log: from the commands and from Python."""

import json

import numpy as np
import pandas as pd
import pytest

import w2v
from tests.models.test_recommending import LATER, SESSIONS, answers, log_of, read, trained
from tests.vectors.samples import run
from w2v.errors import SettingError, UnsupportedError
from w2v.model.recommending import ranking


@pytest.fixture(scope="module")
def model():
    return trained(SESSIONS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    model.save("m")
    log_of(LATER).to_csv("later.csv", index=False)


def lists(table):
    frame = table if isinstance(table, pd.DataFrame) else table.to_pandas()
    assert list(frame) == ["session", "item", "rank", "score"]
    assert (frame["rank"] == frame.groupby("session").cumcount() + 1).all()
    return frame.groupby("session", sort=False)["item"].agg(list).to_dict()


def test_a_table_has_what_recommend_gives_each_session(device, model, monkeypatch):
    monkeypatch.setattr(ranking, "BATCH_QUERIES", 64)
    expected = answers(model, LATER, 3, repeats=True)
    for log in log_of(LATER), read(LATER):
        table = model.recommend_table(log, 3, repeats=True, device=device)
        assert lists(table) == dict(enumerate(expected))
    assert np.array_equal(table["score"], model.recommend(LATER, 3, repeats=True)[1].ravel())
    exclude = {"7": expected[7][:2], 10**6: ["i1"]}
    found = lists(model.recommend_table(log, 1, exclude=exclude, repeats=True))
    assert (found[6], found[7]) == (expected[6][:1], expected[7][2:])
    assert not len(model.recommend_table(log_of([])))
    for bad in ["i1"], log_of(LATER):
        with pytest.raises(SettingError, match="exclude must be a dict"):
            model.recommend_table(log, exclude=bad)
    with pytest.raises(UnsupportedError, match="sesion"):
        model.recommend_table("later.csv", sesion="user")


def test_an_id_that_a_gap_divides_gets_one_list_from_its_latest_visit():
    log = log_of(SESSIONS).assign(at=1)
    model = w2v.train(log, session="user", item="item", time="at", gap=5, vector_size=8, epochs=1)
    later = pd.DataFrame({"user": ["b", "a", "a"], "item": ["i1", "i2", "i3"], "at": [1, 90, 1]})
    a, b = answers(model, [["i2"], ["i1"]])
    assert lists(model.recommend_table(later)) == {"a": a, "b": b}
    assert lists(model.recommend_table(later, gap=None))["a"] == answers(model, [["i3", "i2"]])[0]


def test_a_table_joins_phrases_and_leaves_out_their_items():
    sessions = [["tea", "milk", "spoon"]] * 99 + [[f"jug{at}", "milk", "tea"] for at in range(20)]
    model, history = trained(sessions, phrases={"threshold": 0.1, "min_count": 50}), ["tea", "milk"]
    [expected] = answers(model, [history], 99)
    assert (expected[0], {"tea", "milk", "tea_milk"} & set(expected)) == ("spoon", set())
    assert lists(model.recommend_table(log_of([history]), 99)) == {0: expected}


def test_the_command_writes_the_same_lists(model):
    expected = lists(model.recommend_table("later.csv", 3, among=["i1", "i2", "i3", "i4"]))
    with open("among", "w", newline="") as file:
        file.write('\ufeffi1\r\n"i2"\r\n\r\n i3 \r\ni4,\r\n')
    for name in "lists.parquet", "lists.csv", "lists.csv":
        result = run(
            "recommend", "m", "--log", "later.csv", "--among", "among", "--topn", 3, "-o", name
        )
        assert (result.exit_code, "for 500 sessions" in result.stderr) == (0, True)
    assert lists(pd.read_parquet("lists.parquet")) == expected
    sheet = pd.read_csv("lists.csv", dtype={"session": str})
    assert lists(sheet.assign(session=sheet.session.str.removeprefix("'"))) == expected
    printed = run("recommend", "m", "i1", "i5", "--repeats", "--among", "among").stdout.split()[::2]
    assert [printed] == answers(model, [["i1", "i5"]], among=["i1", "i2", "i3", "i4"], repeats=True)


def test_ids_keep_their_zeros_and_integers_stay_integers():
    pd.DataFrame({"user": ["01", "01", "1", "1"], "item": ["007", "7", "7", "08"]}).to_csv(
        "log.csv"
    )
    model = w2v.train("log.csv", session="user", item="item", vector_size=4)
    assert lists(model.recommend_table("log.csv")) == {"1": ["007"], "01": ["08"]}
    model = trained([[1, 2], [2, 3]])
    log_of([[1, 2]]).to_csv("log.csv")
    assert lists(model.recommend_table("log.csv")) == {"0": [3]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("recommend m --log later.csv", "needs a file to write"),
        ("recommend m i1 --log later.csv -o out.csv", "takes no ITEM"),
        ("recommend m i1 -o out.csv", "--output needs --log"),
        ("recommend m --log later.csv -o later.csv --force", "later.csv"),
        ("recommend m --log later.csv -o out.txt", "must end in"),
        ("recommend m i1 --among later.csv", "no line of later.csv is an item"),
        ("recommend m --log later.csv --item sku -o out.csv", "no column called 'sku'"),
        ("evaluate m --pairs later.csv --repeats", "--repeats needs --log"),
        ("evaluate m --log later.csv --session item", "no sessions of three or more"),
    ],
)
def test_what_is_refused(arguments, message):
    result = run(*arguments.split())
    assert (bool(result.exit_code), message in result.stderr) == (True, True)
    assert pd.read_csv("later.csv").equals(log_of(LATER))


def test_a_model_that_remembers_no_columns_is_given_them():
    model = w2v.Word2Vec(SESSIONS, vector_size=8, device="cpu")
    with pytest.raises(SettingError, match="--session and --item"):
        model.recommend_table("later.csv")
    table = model.recommend_table("later.csv", session="user", item="item")
    assert list(lists(table).values()) == answers(model, LATER)
    alone, after_another = (
        w2v.evaluate(model, log="later.csv", session="user", item="item")[0]["log"],
        w2v.evaluate(model, "m", log="later.csv")[0]["log"],
    )
    assert alone["HR@10"] == after_another["HR@10"]
    assert list(alone["baselines"]) == ["popularity", "the history again"]


def test_evaluate_scores_the_last_items_beside_the_baselines(model):
    sessions = [*LATER, ["i1", "i2"], ["i1", "i2", "unknown"]]
    log_of(sessions).to_csv("later.csv")
    found = json.loads(
        run("evaluate", "m", "--log", "later.csv", "--repeats", "--topn", 3, "--json").stdout
    )
    found, tested = found["log"], [items for items in sessions if len(items) > 2]
    assert (found["scored"], found["total"]) == (501, 502)

    def assert_scores(scores, rankings, tolerance=1e-9):
        pairs = zip(rankings, tested, strict=True)
        inverse = [1 / (it.index(s[-1]) + 1) if s[-1] in it else 0 for it, s in pairs]
        for name, values in ("HR@3", np.sign(inverse)), ("MRR@3", inverse):
            value, low, high = scores[name].values()
            assert value == pytest.approx(np.mean(values), abs=tolerance)
            assert high - low == pytest.approx(3.92 * np.std(values) / 501**0.5, rel=0.2)

    assert_scores(found, answers(model, [items[:-1] for items in tested], 3, repeats=True))
    baselines, log = found["baselines"], log_of(SESSIONS)
    assert_scores(baselines["popularity"], [model.wv.index_to_key[:3]] * 501)
    steps = log.assign(next=log.groupby("user").item.shift(-1)).query("item != next")
    followers = steps.groupby("item").next.agg(lambda each: list(each.value_counts().index[:3]))
    assert_scores(baselines["counts of the next item"], [followers[s[-2]] for s in tested], 0.02)
    recent = [list(dict.fromkeys(items[-2::-1]))[:3] for items in tested]
    assert_scores(baselines["the history again"], recent, 0.04)

    printed = run("evaluate", "m", "m", "--log", "later.csv").stdout.splitlines()
    assert (printed[1].split(), len(printed)) == (["HR@10", "MRR@10"], 8)
    with pytest.warns(UserWarning, match="trained on this log"):
        w2v.evaluate(model, log=log)


def test_evaluate_says_when_the_items_are_unknown(model):
    with pytest.warns(UserWarning, match="items that the model does not know"):
        w2v.evaluate(model, log=log_of([["1", "2", "3"]]))


@pytest.mark.parametrize("day", ["", "user,item\n", "user,item\n1,i1\n"])
def test_a_day_with_nothing_to_learn_leaves_a_usable_model(model, day):
    with open("day.csv", "w") as file:
        file.write(day)
    result = run("train", "day.csv", "--init", "m", "-o", "next", "--device", "cpu")
    assert (result.exit_code, "repeats" in result.stdout) == (0, False)
    assert ("no session of the log has two" if "i1" in day else "no events") in result.stderr
    assert answers(w2v.load("next"), LATER[:20], 3) == answers(model, LATER[:20], 3)


def test_the_report_and_info_tell_of_repeats():
    result = run(
        "train", "later.csv", "--session", "user", "--item", "item", "-o", "m", "--epochs", 1
    )
    share = json.loads(run("info", "m", "--json").stdout)["recommender"]["repeats"]
    assert 0.2 < share < 0.4
    assert f"{share:.1%} of next events; recommend leaves those out" in result.stdout
