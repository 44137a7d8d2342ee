"""SMViT's Table 1: the machine."""

from gait.reporting.cells import Row
from gait.reporting.results import Results
from gait.reporting.scripts import main
from gait.reporting.table import Table


def make(results: Results) -> Table:
    trained = [facts for facts in results.facts if "devices" in facts]
    devices = dict.fromkeys(name for facts in trained for name in facts["devices"])
    versions = dict.fromkeys(item for facts in trained for item in facts["made_with"].items())
    rows: list[Row] = [{"Item": "Device", "This run": name} for name in devices]
    rows += [{"Item": package, "This run": version} for package, version in versions]
    return results.table("SMViT, Table 1", "The devices and software that trained SMViT.", rows)


if __name__ == "__main__":
    main(make)
