"""CASIA-C (Tan, Huang, Yu and Tan, 2006): 153 subjects from the side, at night, at three paces."""

from gait.data.layouts import Layout
from gait.datasets.description import DEGREES, Dataset, Imitation

CASIA_C = Dataset(
    name="casia_c",
    title="CASIA-C",
    layout=Layout(
        "casia_c",
        ("{subject}/{walk}/*", "{subject}/{walk}/{view}/*"),
        (("subject", "[0-9]{3}"), ("walk", "f[nqsb][0-9]{2}"), DEGREES),
        only_view="90",
        condition_letters=2,
    ),
    imitation=Imitation(
        views=(90,),
        walks=("fn00", "fn01", "fn02", "fn03", "fq00", "fq01", "fs00", "fs01", "fb00", "fb01"),
        path="{subject}/{walk}/{frame:03}.png",
        height=96,
        absent=0.01,
    ),
    gallery=("fn00", "fn01"),
    any_direction=True,
    demo_subjects=12,
)
