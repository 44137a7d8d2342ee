"""The data sets. To add one, describe it in a file of its own and list it here.

Of several that are given, the two-stage paper trains on the first, and the encoders on the last.
"""

from gait.datasets.casia_b import CASIA_B
from gait.datasets.casia_c import CASIA_C
from gait.datasets.oumvlp import OUMVLP
from gait.datasets.own import OWN

DATASETS = {dataset.name: dataset for dataset in (OUMVLP, CASIA_B, CASIA_C, OWN)}
LAYOUTS = {name: dataset.layout for name, dataset in DATASETS.items() if dataset.layout}
TRAINABLE = tuple(name for name, dataset in DATASETS.items() if dataset.splits)
