"""CCPG (Li et al., 2023): 200 subjects who change clothes, under 10 cameras."""

from gait.benchmark import Benchmark, Search
from gait.data.layouts import Layout
from gait.data.partitions import Partition
from gait.datasets.description import FOLDERS, Dataset, Imitation

_SUBJECTS = tuple(f"{number:03}" for number in range(200))

CCPG = Dataset(
    name="ccpg",
    title="CCPG",
    layout=Layout(
        "ccpg",
        FOLDERS,
        (("subject", "[0-9]{3}"), ("walk", "U[0-9]_D[0-9](?:_BG)?"), ("view", "[0-9]+_[0-9]+")),
        only_condition="all",
        pickles=".*aligned-sils",
        others="CCPG_D_MASK",
        by_area=True,
    ),
    imitation=Imitation(
        views=(0, 0, 30, 60, 90, 120, 150, 180, 210, 270, 330),
        view_names=("01_1", *(f"{camera:02}_0" for camera in range(1, 11))),
        walks=("U0_D0", "U0_D0_BG", "U0_D3", "U1_D0", "U1_D1", "U2_D2", "U3_D0", "U3_D3"),
        dress={"bg": "BG", "cl": "U[13]"},
        path="CCPG_G_SIL/{subject}/{walk}/{view}/{frame:03}.png",
        pickles=("{view}-aligned-sils", "{view}-ratios", "{view}-rgbs", "{view}-sils"),
        height=96,
        absent=0.03,
    ),
    partition=Partition(train=_SUBJECTS[:100], test=_SUBJECTS[100:]),
    benchmark=Benchmark(
        searches=(
            Search("cl", "^U0_D0(_BG)?$", "^(U1_D1|U2_D2|U3_D3)$"),
            Search("up", "^U3_D3$", "^U0_D3$"),
            Search("dn", "^U1_D0$", "^U1_D1$"),
            Search("bg", "^U0_D0_BG$", "^U0_D0$"),
        ),
        retrieval=True,
        camera="^([^_]*)",
        with_mean=True,
    ),
    budgets={"full": {"gaitbase": {"augmentation": 0.0}, "parts_gei": {"batches": 15_000}}},
    published={"GaitBase": {"mean": 75.5}, "DeepGaitV2": {"mean": 83.3}},
)
