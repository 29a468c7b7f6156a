"""The paper's whole experiment, at its own settings, in under ten minutes."""

import json

from shapebench import cli
from workloads import seconds


def test_the_paper_suite_takes_under_ten_minutes(tmp_path, note):
    arguments = ["run", "--suite", "paper", "--seed", "0", "--out", str(tmp_path)]
    time, status = seconds(lambda: cli.main(arguments), 1)
    note(f"{time:.0f} s (target 600)")
    assert status == 0

    cells = json.loads((tmp_path / "results.json").read_text())["cells"]
    protocols = [cell["score"]["protocol"] for cell in cells]
    assert len(cells) == 3 * 7
    settings = {(p["n_shapes"], p["n_landmarks"], p["n_samples"], p["rounds"]) for p in protocols}
    assert settings == {(800, 64, 2000, 50)}
    assert all(abs(cell["score"]["excess"]) < 0.005 for cell in cells if cell["method"] == "oracle")
    assert (tmp_path / "figure2.pdf").is_file()
    assert time < 600
