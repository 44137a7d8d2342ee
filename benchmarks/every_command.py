"""Each command from start to exit, on few people and on many, with the quick `parts_clips`."""

from benchmarks.measuring import Measurement, command

LAYOUT = "{subject}/{view}_{walk}/*.png"
MODEL = "results/main/models/parts_clips.safetensors"
FEW, MANY, FRAMES = 10, 500, 30


def _commands(people):
    """By title, in an order in which each finds what it needs."""
    walkers, store, gallery = f"walkers{people}", f"{people}.h5", f"{people}.gallery"
    walk, other = (f"{walkers}/{name}/090_1" for name in ("walker001", "walker002"))
    model, scores = ("--model", MODEL), (f"{people}.npz", "--dataset", "own", "--out")
    return {
        "simulate": ("simulate", walkers, "--subjects", people, "--frames", FRAMES, "--seed", 1),
        "prepare": ("prepare", walkers, store, "--layout", LAYOUT),
        "inspect": ("inspect", store, "--sheet", f"{people}.png"),
        "embed": ("embed", MODEL, store, f"{people}.npz"),
        "evaluate": ("evaluate", MODEL, store),
        "score": ("score", *scores, f"cosine{people}.csv"),
        "score, by Euclid": ("score", *scores, f"euclid{people}.csv", "--distance", "euclidean"),
        "compare": ("compare", f"cosine{people}.csv", f"euclid{people}.csv"),
        "enroll everyone": ("enroll", gallery, "--people", walkers, *model),
        "remove": ("remove", gallery, "walker001"),
        "enroll one": ("enroll", gallery, "walker001", walk, *model),
        "identify": ("identify", gallery, other, *model),
        "verify": ("verify", walk, other, *model, "--gallery", gallery),
        "calibrate": ("calibrate", gallery, *model, "--false-accept-rate", 0.001),
        "list": ("list", gallery),
    }


def run(folder):
    command(folder, "simulate", "trained", "--subjects", 20)
    config = "own=trained", f"layout={LAYOUT}", "budget=quick", "parts_clips={batches: 20}"
    command(folder, "run", MODEL, "--config", *config)
    for arguments in (("init", "new.yaml"), ("clean",), ("export", MODEL, "model.onnx")):
        yield Measurement(f"gait {arguments[0]}", command(folder, *arguments)[0], "s")
    for people in (FEW, MANY):
        for title, arguments in _commands(people).items():
            yield Measurement(f"gait {title}, {people} people", command(folder, *arguments)[0], "s")
