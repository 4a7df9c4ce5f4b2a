import json
import runpy

import numpy as np
import pandas as pd


def test_an_awkward_file_fits_and_its_program_reads_it(orders, crowdlearn, tmp_path):
    amounts = orders["amount"].str.replace(".", ",") + " €"
    table = orders.assign(
        amount=amounts.mask(orders.index == 3, "-999"),
        placed=pd.to_datetime(orders["placed"]).dt.strftime("%d.%m.%Y"),
        huge=np.resize(["1e308", "inf", "", "-4"], len(orders)),
        same="x",
        late=["", "rare", *orders["late"][2:]],
    )
    names = ["a;b [c]", 'say "名前"', "two\nlines", "0", "0", "LATE", "'''", "same"]
    text = table.set_axis(names, axis=1).to_csv(sep=";", index=False)
    (path := tmp_path / "t.csv").write_text(f"\ufeffOrders\n\n{text};;;;;;;\n", encoding="utf-8")
    out, quickly = tmp_path / "model", ["--trials", 1, "--jobs", 1]
    crowdlearn("fit", path, "--target", "late", "--missing", "-999", "--out", out, *quickly)

    run = json.loads((out / "run.json").read_text(encoding="utf-8"))
    roles = ["category", "number", "number", "datetime", "category"]
    assert [run["columns"][name] for name in [*names[:4], "0.1"]] == roles
    assert list(run["left_out"]) == ["same"]
    program = runpy.run_path(out / "pipeline.py")
    X, y = program["split_target"](program["read_table"](path))
    model = program["build_pipeline"]().fit(X, y)
    assert (len(y), list(model.classes_)) == (len(orders) - 1, ["no", "rare", "yes"])
    clean = X.assign(
        **{names[1]: orders["amount"][1:].tolist(), "0": orders["placed"][1:].tolist()}
    )
    np.testing.assert_allclose(model.predict_proba(clean[3:]), model.predict_proba(X[3:]))
