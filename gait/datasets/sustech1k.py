"""SUSTech1K (Shen et al., 2023): 1,050 subjects in 12 views, under eight conditions."""

from gait.benchmark import Benchmark, Search
from gait.data.layouts import Layout
from gait.datasets.description import FOLDERS, MANY_SUBJECTS, Dataset, Imitation, Listed

# A walk counts under every condition that its name holds.
_PROBES = {"nm": "01-nm"} | {name: name for name in ("bg", "cl", "cr", "ub", "uf", "oc", "nt")}

SUSTECH1K = Dataset(
    name="sustech1k",
    title="SUSTech1K",
    layout=Layout(
        "sustech1k",
        (*FOLDERS, "{subject}/{walk}/{view}/Sils_aligned/*"),
        (("subject", "[0-9]{4}"), ("walk", "[0-9]{2}(?:-[a-z0-9]+)+"), ("view", "[0-9]{3}[^/]*")),
        only_condition="all",
        pickles="(?!.*sync).*Camera-Sils_aligned",
        others="/[0-9]{2}-[^/]+/[0-9]{3}[^/]*/(?!Sils_aligned/)[^/]+/[^/]+$",
    ),
    imitation=Imitation(
        views=(0, 0, 45, 90, 90, 135),
        view_names=("000", "000-far", "045", "090", "090-near", "135"),
        walks=("00-nm", "01-nm", "01-bg", "01-cl", "02-cr-oc", "02-uf", "03-nm-nt", "04-bg-ub"),
        dress={"bg": "bg|cr", "cl": "cl|uf"},
        path="{subject}/{walk}/{view}/Sils_aligned/{frame:03}.png",
        pickles=(
            "06-{view}-Camera-Sils_aligned",
            "07-{view}-Camera-Sils_raw",
            "14-sync-{view}-Camera-Sils_aligned",
        ),
        height=96,
        absent=0.05,
    ),
    listed=Listed("SUSTech1K/SUSTech1K.json", train=250, test=800),
    benchmark=Benchmark(
        searches=tuple(
            Search(name, probes, "00-nm") for name, probes in (_PROBES | {"all": "0[1-4]"}).items()
        )
    ),
    budgets=MANY_SUBJECTS,
    published={"GaitBase": {"all": 76.1}, "DeepGaitV2": {"all": 82.4}},
)
