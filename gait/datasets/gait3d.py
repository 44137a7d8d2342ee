"""Gait3D (Zheng et al., 2022): 4,000 shoppers under 39 cameras."""

from gait.benchmark import Benchmark
from gait.data.layouts import Layout
from gait.datasets.description import FOLDERS, MANY_SUBJECTS, Dataset, Imitation, Listed

_GAITBASE = {"walks_per_subject": 4, "rotate": 0.2, "flip": 0.2, "erase": 0.0}

GAIT3D = Dataset(
    name="gait3d",
    title="Gait3D",
    layout=Layout(
        "gait3d",
        FOLDERS,
        (("subject", "[0-9]{4}"), ("walk", "camid[0-9]+_videoid[0-9]+"), ("view", "seq[0-9]+")),
        only_condition="all",
        pickles="sils-.*",
        others="(^|/)(3D_SMPLs|Gait3D-(smpls|pars)[^/]*|(2D_)?Parsings?)/",
    ),
    imitation=Imitation(
        views=tuple(range(0, 360, 30)),
        view_names=("seq0",) * 12,
        walks=tuple(f"camid{camera}_videoid{camera % 3 + 1}" for camera in range(39)),
        walks_each=(3, 10),
        views_each=1,
        path="2D_Silhouettes/{subject}/{walk}/{view}/human_crop_f{frame:05}.png",
        pickles=("sils-{view}", "pars-{view}", "smpls-{view}"),
        height=96,
        absent=0,
    ),
    listed=Listed("Gait3D/Gait3D.json", train=3000, test=1000),
    benchmark=Benchmark(listed="probes", grid=False, retrieval=True),
    budgets={"full": {**MANY_SUBJECTS["full"], "gaitbase": _GAITBASE}},
    published={"GaitBase": {"all": 64.6}, "DeepGaitV2": {"all": 74.4}},
)
