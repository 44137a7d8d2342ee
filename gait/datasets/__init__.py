"""The data sets. To add one, describe it in a file of its own and list it here.

Of several that are given, the encoders train on the last, and the two-stage paper on the first
whose views can be fused.
"""

from gait.datasets.casia_b import CASIA_B
from gait.datasets.casia_c import CASIA_C
from gait.datasets.ccgr_mini import CCGR_MINI
from gait.datasets.ccpg import CCPG
from gait.datasets.gait3d import GAIT3D
from gait.datasets.oumvlp import OUMVLP
from gait.datasets.own import OWN
from gait.datasets.sustech1k import SUSTECH1K

DATASETS = {
    dataset.name: dataset
    for dataset in (OUMVLP, CCGR_MINI, GAIT3D, SUSTECH1K, CCPG, CASIA_B, CASIA_C, OWN)
}
LAYOUTS = {name: dataset.layout for name, dataset in DATASETS.items() if dataset.layout}
TRAINABLE = tuple(
    name
    for name, dataset in DATASETS.items()
    if dataset.splits or dataset.partition or dataset.listed
)
