"""How often strangers and enrolled people are named, over random galleries, through the API.

python scripts/stranger_rates.py MODEL STORE --subjects 75 124 --enrol nm-01 nm-02 --search nm-05
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import gait
from gait.data.store import open_store

PROBES_A_SIDE = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--subjects", type=int, nargs=2, required=True, help="the first and last")
    parser.add_argument("--enrol", nargs="+", required=True, help="walks")
    parser.add_argument("--search", nargs="+", required=True, help="walks")
    parser.add_argument("--one-view", action="store_true", help="a random one for each gallery")
    parser.add_argument("--people", type=int, nargs="+", default=[3, 10, 24])
    parser.add_argument("--galleries", type=int, default=100)
    options = parser.parse_args()

    model, store = gait.load_model(options.model), open_store(options.store)
    index = store.index[store.index.subject.astype(int).between(*options.subjects)]
    index = index[index.walk.isin(options.enrol + options.search)]
    embedded = {}
    for row in index.index:
        frames = store.frames(np.array([row])) if store.has_frames else None
        embedded[row] = model.embed_both_ways(
            gait.Walk("", store.geis[row], frames, store.simulated)
        )
    # Each walk is embedded once, and then stands in by its row.
    model.embed_both_ways = embedded.__getitem__

    print("people  strangers named  enrolled named  others verified  own verified")
    for people in options.people:
        rng, rates = np.random.default_rng(people), []
        for _ in range(options.galleries):
            view = rng.choice(store.labels("view"))
            here = index[index.view == view] if options.one_view else index
            rates.append(try_gallery(model, here, options, people, rng))
        print(f"{people:6}" + "".join(f"{100 * rate:16.1f}" for rate in np.mean(rates, 0)))


def try_gallery(model, index, options, people, rng):
    walks, probes = (index[index.walk.isin(names)] for names in (options.enrol, options.search))
    chosen = rng.permutation(sorted({*walks.subject} & {*probes.subject}))[:people]
    known, strangers = (
        rng.choice(probes.index[probes.subject.isin(chosen) == side], PROBES_A_SIDE)
        for side in (True, False)
    )
    subject = index.subject.to_dict()
    with tempfile.TemporaryDirectory() as folder:
        gallery = gait.Gallery(Path(folder) / "gallery")
        gallery.enroll(model, {str(name): walks.index[walks.subject == name] for name in chosen})
        # Pairs of walks from one view, of people who are not enrolled.
        outside, pairs = walks[~walks.subject.isin(chosen)], {True: [], False: []}
        for row in strangers[:5]:
            for same in pairs:
                alike = (outside.view == index.view[row]) & (
                    (outside.subject == subject[row]) == same
                )
                if alike.any():
                    pairs[same].append(
                        gallery.verify(model, row, rng.choice(outside.index[alike])).same
                    )
        return [
            np.mean([gallery.identify(model, row).match is not None for row in strangers]),
            np.mean([gallery.identify(model, row).match == subject[row] for row in known]),
            *(np.mean(pairs[same]) for same in (False, True)),
        ]


if __name__ == "__main__":
    main()
