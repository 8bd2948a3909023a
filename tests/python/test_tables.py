"""From a table of customers to a table with clusters."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import cli, refusal, run
from sklearn.metrics import adjusted_rand_score, silhouette_score

GROUPS = np.arange(300) % 4


def customers():
    rng = np.random.default_rng(0)
    age, income, share = (np.array([[25, 60, 25, 60], [5e4] * 4, [0.2, 0.2, 0.7, 0.7]])[:, GROUPS].T).T
    return pd.DataFrame(
        {
            "CustomerID": rng.permutation(300) * 7 + 1000,
            "Name": [f'=cmd|"{row}", <b>' for row in range(300)],
            "Age": (age + rng.normal(0, 3, 300)).round(),
            "Income <€>": (income + 3e4 * (GROUPS == 3) + rng.normal(0, 4e3, 300)).round(2),
            "Online": (share + rng.normal(0, 0.04, 300)).round(2),
        }
    )


def test_the_whole_job():
    table = customers()
    table.to_csv("in.csv", index=False)
    outputs = "--table", "out.csv", "--plot", "plot.svg", "-o", "centres.csv"
    summary = cli("train", "in.csv", "-k", "2-12", "--standardize", *outputs)
    assert (summary["size"], summary["left_out"]) == (4, ["CustomerID", "Name"])
    result = pd.read_csv("out.csv")
    assert adjusted_rand_score(GROUPS, result.cluster) == 1
    pd.testing.assert_frame_equal(result.drop(columns="cluster"), table.assign(Name="'" + table.Name))
    used = table[summary["columns"]]
    assert summary["sizes"][2]["silhouette"] == pytest.approx(silhouette_score(used / used.std(ddof=0), GROUPS))
    np.testing.assert_allclose(pd.read_csv("centres.csv")[used.columns], used.groupby(result.cluster).mean())
    assert "Silhouette" in "".join(ElementTree.parse("plot.svg").getroot().itertext())

    table.assign(Extra=1.5).iloc[:, ::-1].rename(columns=str.upper).to_csv("new.csv", index=False)
    assert cli("assign", "new.csv", "--codebook", "centres.csv", "--table", "again.csv")["mse"] == pytest.approx(
        summary["mse"]
    )
    assert pd.read_csv("again.csv").cluster.equals(result.cluster)
    table.drop(columns="Age").to_csv("new.csv", index=False)
    assert 'no column "Age"' in refusal("assign", "new.csv", "--codebook", "centres.csv", "-o", "labels.csv")
    assert '"Income <€>" holds 100.0% of the variance' in run("train", "in.csv", "-k", 4).stderr


@pytest.mark.parametrize(
    ("amount", "separator", "encoding"),
    [
        (lambda value: f"${value:,.2f}", ",", "utf-8"),
        (lambda value: f"{value:,.2f} €".translate(str.maketrans(",.", ".,")), ";", "cp1252"),
        (lambda value: f"CHF {value:,.2f}".replace(",", "'"), "\t", "utf-16"),
    ],
)
def test_amounts_and_percentages_are_numbers(amount, separator, encoding):
    table = customers().rename(columns={"Income <€>": "Income"}).astype({"Age": int})
    table.to_csv("plain.csv", index=False)
    shown = table.assign(Income=table.Income.map(amount), Online=table.Online.map("{:.0%}".format))
    shown.to_csv("shown.csv", index=False, sep=separator, encoding=encoding)
    for name in "plain", "shown":
        cli("train", f"{name}.csv", "-k", 3, "-o", f"{name}.npy")
    np.testing.assert_allclose(np.load("shown.npy"), np.load("plain.npy"))


def test_signs_of_amounts_and_what_cannot_be_read():
    Path("in.csv").write_text('a,b\n"($1,200.50)",-5%\n-$3,1%\n$-4,2%\n')
    cli("train", "in.csv", "-k", 3, "-o", "out.npy")
    assert np.load("out.npy").tolist() == [[-1200.5, -0.05], [-3, 0.01], [-4, 0.02]]
    Path("in.csv").write_text("a,b\n$1,5\n€3,2\n$7,1\n", "utf-8")
    assert "mixes $ and €" in refusal("train", "in.csv", "-k", 2)
    Path("in.csv").write_text("a,b\n1 kg,5\n3 kg,2\n7 kg,1\n")
    assert 'the unit "kg"' in refusal("train", "in.csv", "-k", 2)


def test_rows_with_empty_cells_keep_their_place():
    table = customers()
    table.loc[[0, 7], "Age"] = table.loc[299, "Online"] = np.nan
    table.to_csv("in.csv", index=False)
    assert "--drop-missing" in refusal("train", "in.csv", "-k", 4, "--quiet")
    outputs = "--table", "out.csv", "--labels", "labels.csv"
    assert cli("train", "in.csv", "-k", 4, "--standardize", "--drop-missing", *outputs)["incomplete_rows"] == 3
    clusters = pd.read_csv("out.csv").cluster
    assert list(clusters.index[clusters.isna()]) == [0, 7, 299] and clusters.equals(pd.read_csv("labels.csv").label)
    assert adjusted_rand_score(GROUPS[clusters.notna()], clusters.dropna()) == 1


@pytest.mark.parametrize(
    ("name", "values", "is_used"),
    [
        ("customerid", np.arange(30)[::-1] * 3, False),
        ("OrderNo", np.arange(30)[::-1] * 3, False),
        ("row", np.delete(np.arange(32), [4, 9]), False),
        ("paid", np.arange(30)[::-1] * 3, True),
        ("income", np.arange(30) ** 2 + 7, True),
        ("Room number", np.arange(30) % 4, True),
    ],
)
def test_identifiers_are_left_out_unless_named(name, values, is_used):
    pd.DataFrame({name: values, "x": np.sin(np.arange(30))}).to_csv("in.csv", index=False)
    assert (name in cli("train", "in.csv", "-k", 2)["columns"]) == is_used
    assert cli("train", "in.csv", "-k", 2, "--columns", f"{name},x")["dimensions"] == 2


@pytest.mark.parametrize("column", [0, 1, 2])
def test_line_breaks_within_quotes_stay_in_their_cell(column):
    table = pd.DataFrame({"a": [1.5, 7, 3, 9], "b": [2, 0.5, 8, 1]})
    table.insert(column, "note", ["called\n3,4,twice", "1 Main\nTown", "a\nb", 'say "x"\n'])
    table.to_csv("in.csv", index=False)
    assert cli("train", "in.csv", "-k", 2, "--table", "out.csv")["vectors"] == 4
    assert pd.read_csv("out.csv").note.equals(table.note.str.strip())


def test_what_could_be_misread_is_refused_or_left_out():
    Path("in.csv").write_text("Age;Income\n25;950\n40;1.650\n60;2.657\n")
    assert "--decimal" in refusal("train", "in.csv", "-k", 2)
    Path("in.csv").write_text("Age,Debt,Area,cluster\n25,$-,02134,0\n40,$7,90210,1\n61,$9,10001,1\n")
    assert cli("train", "in.csv", "-k", 2, "-o", "centres.csv")["columns"] == ["Age", "Debt"]
    Path("new.csv").write_text("Owed,Years\n7,40\n0,25\n")
    assert "--columns" in refusal("assign", "new.csv", "--codebook", "centres.csv", "-o", "labels.csv")
    Path("in.csv").write_text("x\n1.5\n2\n9\n")
    cli("train", "in.csv", "-k", 2, "--table", "out.csv")
    assert Path("out.csv").read_text() == "x,cluster\n1.5,0\n2,0\n9,1\n"
