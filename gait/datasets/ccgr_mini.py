"""CCGR-MINI (Zou et al., 2024): 970 subjects under 53 covariates, each from one view."""

from gait.benchmark import Benchmark
from gait.data.layouts import Layout
from gait.data.partitions import Partition
from gait.datasets.description import FOLDERS, MANY_SUBJECTS, Dataset, Imitation, Listed

CCGR_MINI = Dataset(
    name="ccgr_mini",
    title="CCGR-MINI",
    layout=Layout(
        "ccgr_mini",
        FOLDERS,
        (("subject", "[0-9]{1,4}"), ("walk", "[A-Z][^/]*"), ("view", r"[^/]+\.avi")),
        only_condition="all",
        pickles="002-.*|(?!00[0-9]-).*sil",
    ),
    imitation=Imitation(
        views=(0, 45, 90, 135, 180),
        view_names=("0_1.avi", "45_2.avi", "90_1.avi", "over.avi", "180_1.avi"),
        walks=("NM1", "NM2", "BG1", "BX1", "CL1", "CLBG1", "CR1", "UB1"),
        views_each=1,
        dress={"bg": "BG|BX", "cl": "CL"},
        path="{subject}/{walk}/{view}/{view}-sil.pkl",
        pickles=("002-{view}-sil", "000-{view}-sil-size", "003-{view}-par"),
        height=96,
        absent=0.03,
    ),
    partition=Partition(
        train=tuple(map(str, (*range(1, 135), *range(164, 601)))),
        test=tuple(map(str, range(601, 1001))),
        whole=970,
    ),
    listed=Listed("CCGR-MINI/CCGR-MINI.json", train=571, test=400),
    benchmark=Benchmark(listed="gallery", grid=False, retrieval=True),
    budgets=MANY_SUBJECTS,
)
