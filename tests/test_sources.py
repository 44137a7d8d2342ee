"""The same walks give the same store however they arrive, and bad input is named."""

import io
import os
import pickle
import random
import tarfile
import unicodedata
import zipfile
import zlib

import inflate64
import numpy as np
import py7zr
import pytest
import pyzipper
from PIL import Image

from gait.data import archives, prepare, reader, sources
from gait.data.layouts import own_layout
from gait.data.summary import summarise, write_skipped
from gait.data.survey import choose_layout, survey
from gait.datasets import LAYOUTS
from gait.errors import GaitError
from tests.sources import (
    casia_files,
    encode,
    masks,
    photograph,
    store_of,
    tarred,
    write_tree,
    zipped,
)

FILES = casia_files()
SUBJECTS = ("001", "002")


def of(subject):
    return {name: content for name, content in FILES.items() if name.startswith(subject)}


def moved(rename):
    return {rename(name): content for name, content in FILES.items()}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    store = store_of(tmp_path_factory.mktemp("clean"), FILES)
    assert store.index.frames.tolist() == [12] * 4
    return store


ARRANGEMENTS = {
    "zip of tar.gz": {"a.zip": zipped({f"B/{s}.tar.gz": tarred(of(s)) for s in SUBJECTS})},
    "zip of zips": {"a.ZIP": zipped({f"{s}.zip": zipped(of(s)) for s in SUBJECTS})},
    "folder of archives": {"001.tgz": tarred(of("001")), "002.zip": zipped(of("002"))},
    "archives named after subjects": {
        f"{s}.zip": zipped({name[4:]: content for name, content in of(s).items()}) for s in SUBJECTS
    },
    "shuffled archive": {"a.zip": zipped(dict(random.Random(0).sample(list(FILES.items()), 48)))},
    "root too high": moved("downloads/CASIA/{}".format),
    "doubled subject": moved(lambda name: name[:4] + name),
    "doubled walk": moved(lambda name: name.replace("nm-01/", "nm-01/nm-01/")),
    "doubled view": moved(lambda name: name.replace("090/", "090/090/")),
    "split walk": moved(lambda name: name[:4] + name if name[-5] in "13579" else name),
    "a second copy": FILES | moved("copy/{}".format),
    "odd folder names": moved("my {{data}}/données é/{}".format),
    "unpadded numbers with gaps": casia_files(name=lambda number: f"f{number * 3}.png"),
    "upper case": casia_files(name="{:03}.PNG".format),
    "litter": FILES
    | {f"001/nm-01/090/{name}": b"x" for name in ("Thumbs.db", ".DS_Store", "._001.png")}
    | {"__MACOSX/001/nm-01/090/001.png": b"x"},
}


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_arrangements_give_the_same_store(tmp_path, clean, arrangement):
    store = store_of(tmp_path, ARRANGEMENTS[arrangement])
    assert (store.digest, store.skipped()) == (clean.digest, [])
    found = survey(store.path.with_suffix(""), LAYOUTS["casia_b"])
    assert (found.walks, found.views) == ({"001": 2, "002": 2}, ["90"])


def palette(mask):
    image = Image.fromarray(mask // 255).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


FORMATS = {
    "bmp": lambda mask: encode(mask, "BMP"),
    "tif": lambda mask: encode(mask, "TIFF"),
    "JPG": lambda mask: encode(mask, "JPEG", quality=90),
    "1-bit.png": lambda mask: encode(mask > 0),
    "palette.png": lambda mask: encode(palette(mask)),
    "rgb.png": lambda mask: encode(np.dstack([mask] * 3)),
    "rgba.png": lambda mask: encode(np.dstack([mask] * 3 + [mask * 0 + 255])),
    "alpha.png": lambda mask: encode(np.dstack([mask * 0] * 3 + [mask])),
    "16-bit.png": lambda mask: encode(mask.astype(np.uint16) * 257),
    "16-bit-0-1.tiff": lambda mask: encode(mask.astype(np.uint16) // 255, "TIFF"),
    "0-1.png": lambda mask: encode(mask // 255),
    "dark-on-light.png": lambda mask: encode(255 - mask),
}


@pytest.mark.parametrize("form", FORMATS)
def test_formats_give_the_same_store(tmp_path, clean, form):
    files = casia_files(FORMATS[form], lambda number: f"{number}.{form}")
    assert store_of(tmp_path, files).digest == clean.digest


def pickles(clean, protocol):
    return {
        f"{row.subject}/{row.walk}/090/090.pkl": pickle.dumps(
            np.unpackbits(clean.frames(np.array([row.Index])), axis=2) * np.uint8(255), protocol
        )
        for row in clean.index.itertuples()
    }


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_opengait_pickles_give_the_same_store(tmp_path, clean, protocol):
    assert store_of(tmp_path, pickles(clean, protocol)).digest == clean.digest


def test_a_pickle_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(GaitError, match=r"asks to run \w+\.mkdir"):
        store_of(tmp_path, {"001/nm-01/090/090.pkl": pickle.dumps(MakesAFolder())})
    assert not (tmp_path / "made").exists()


def test_a_store_is_a_source(tmp_path, clean):
    files = {"a.h5": clean.path.read_bytes()}
    assert store_of(tmp_path, files, inside="a.h5").digest == clean.digest
    assert store_of(tmp_path, files, inside="a.h5", height=32).geis.shape == (4, 32, 22)
    with pytest.raises(GaitError, match="pass it as casia_b"):
        store_of(tmp_path, files, "oumvlp", inside="a.h5")


def locked_7z(hide_names):
    buffer = io.BytesIO()
    with py7zr.SevenZipFile(
        buffer, "w", password="sesame", header_encryption=hide_names
    ) as archive:
        for name, content in FILES.items():
            archive.writestr(content, name)
    return {"a.7z": buffer.getvalue()}


def locked_zip():
    buffer = io.BytesIO()
    with pyzipper.AESZipFile(buffer, "w", encryption=pyzipper.WZ_AES) as archive:
        archive.setpassword(b"sesame")
        for name, content in FILES.items():
            archive.writestr(name, content)
    return {"a.zip": buffer.getvalue()}


@pytest.mark.parametrize("make", [locked_zip, lambda: locked_7z(False), lambda: locked_7z(True)])
def test_passwords(tmp_path, clean, monkeypatch, make):
    files = make()
    monkeypatch.delenv("GAIT_ARCHIVE_PASSWORD", raising=False)
    with pytest.raises(GaitError, match="needs a password: set GAIT_ARCHIVE_PASSWORD"):
        store_of(tmp_path, files)
    monkeypatch.setenv("GAIT_ARCHIVE_PASSWORD", "barley")
    with pytest.raises(GaitError, match="is wrong") as wrong:
        store_of(tmp_path, files)
    assert "barley" not in str(wrong.value)
    monkeypatch.setenv("GAIT_ARCHIVE_PASSWORD", "sesame")
    store = store_of(tmp_path, files)
    assert store.digest == clean.digest and b"sesame" not in store.path.read_bytes()


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar.gz", tarred)])
@pytest.mark.parametrize("kept", [0.3, 0.6, 0.9])
def test_a_cut_off_archive_is_named(tmp_path, name, pack, kept):
    content = pack(FILES)
    with pytest.raises(GaitError, match=f"{name} is damaged or cut off"):
        store_of(tmp_path, {name: content[: int(kept * len(content))]})


def test_bad_frames_are_skipped_listed_and_counted(tmp_path):
    first, jpeg = FILES["001/nm-01/090/001.png"], encode(masks()[0], "JPEG")
    bad = {
        "001/nm-01/090/020.png": b"",
        "001/nm-01/090/021.png": first[: len(first) // 2],
        "001/nm-01/090/022.jpg": jpeg[: len(jpeg) * 2 // 3],
        "001/cl-01/090/001.png": encode(np.zeros((96, 128), np.uint8)),
    }
    twin = {name.replace("nm-01", "nm-02"): content for name, content in of("002/nm").items()}
    store = store_of(tmp_path, FILES | bad | twin | {"cover.png": first}, most_bad_share=0.1)
    assert dict(store.skipped()) == {
        "001/nm-01/090/020.png": "an empty file",
        "001/nm-01/090/021.png": "cut off, or not a picture",
        "001/nm-01/090/022.jpg": "cut off, or not a picture",
        "001/cl-01/090/001.png": "no body in the picture",
        "001/cl-01/90": "a walk with no usable picture",
        "cover.png": "does not fit the layout",
    }
    write_skipped(store, tmp_path / "skipped.csv")
    summary = summarise(store, tmp_path / "skipped.csv")
    assert "5 sequences, 60 frames, 6 skipped" in summary
    assert "002/nm-01/90 = 002/nm-02/90" in summary
    assert "020.png,an empty file" in (tmp_path / "skipped.csv").read_text()
    with pytest.raises(GaitError, match=r"3 of 51 pictures .* limit of 5%"):
        store_of(tmp_path, FILES | bad)


UNALIGNED = np.mean([np.roll(masks()[0], shift, 1) for shift in range(-40, 40, 4)], 0).astype("u1")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"001/nm-01/090/1.jpg": encode(photograph(), "JPEG")}, "a colour photograph"),
        ({"001/nm-01/090/1.png": encode(photograph(colour=False))}, "a grey photograph"),
        ({"001-nm-01-090.png": encode(photograph(colour=False))}, "a grey photograph"),
        ({"001-nm-01-090.png": encode(UNALIGNED)}, "frames that were not aligned"),
        ({"001/fn00/057.png": b"x"}, "001/fn00/057.png, fits CASIA-C: pass it as casia_c"),
        ({"GEI/000-00/00001.png": b"x"}, "pass it as oumvlp"),
        ({"notes.txt": b"x"}, "It holds no PNG"),
        (FILES | {"copy/001/nm-01/090/001.png": encode(masks(9)[0])}, "differ, yet stand for"),
    ],
)
def test_unexpected_data_says_what_was_found(tmp_path, files, message):
    with pytest.raises(GaitError, match=message):
        store_of(tmp_path, files)
    assert not list(tmp_path.glob("*.h5"))


def test_a_7z_member_is_read_once(tmp_path, monkeypatch):
    monkeypatch.setenv("GAIT_ARCHIVE_PASSWORD", "sesame")
    taken, visitor = [], archives.Visitor(bool, lambda path, _: taken.append(path))
    archives.Archive("a.7z", "", visitor).visit(io.BytesIO(locked_7z(False)["a.7z"]))
    assert taken == list(FILES)


def test_a_deflate64_zip_is_read(tmp_path, clean):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in FILES.items():
            deflater = inflate64.Deflater()
            archive.writestr(name, deflater.deflate(content) + deflater.flush())
            member = archive.getinfo(name)
            member.compress_type, member.file_size = 9, len(content)
            member.CRC = zlib.crc32(content)
    assert store_of(tmp_path, {"a.zip": buffer.getvalue()}).digest == clean.digest


def test_a_link_to_nowhere_is_one_bad_picture(tmp_path, clean):
    source, plan = write_tree(tmp_path / "in", FILES), prepare.Preparation(LAYOUTS["casia_b"], 64)
    (source / "001/nm-01/090/099.png").symlink_to("gone.png")
    store = prepare.prepare(source, tmp_path / "out.h5", plan)
    assert store.digest == clean.digest
    assert store.skipped() == [
        ("001/nm-01/090/099.png", "cannot be read: a link to a file that is gone")
    ]
    assert sources.listing_digest(source) != sources.content_digest(source)
    (source / "more.zip").symlink_to("gone.zip")
    with pytest.raises(GaitError, match=r"more\.zip cannot be read"):
        prepare.prepare(source, tmp_path / "out.h5", plan)


def test_arrays_in_other_formats_are_named(tmp_path):
    write_tree(tmp_path, {"ann/1.npy": b"x", "ann/2.mat": b"x"})
    with pytest.raises(GaitError, match=r"\.npy.* files are not read: save each frame as a PNG"):
        choose_layout(tmp_path, None, None)


def test_limits(tmp_path, monkeypatch):
    huge = encode(Image.new("1", (7000, 7000)))
    with pytest.raises(GaitError, match="too large: the limit is 40,000,000 pixels"):
        store_of(tmp_path, {"001/nm-01/090/1.png": huge})
    nested = FILES
    for _ in range(4):
        nested = {"a.zip": zipped(nested)}
    with pytest.raises(GaitError, match="nested too deeply"):
        store_of(tmp_path, nested)
    header = tarfile.TarInfo("001/nm-01/090/1.png")
    header.size = 2**31
    with pytest.raises(GaitError, match=r"2\.0 GiB unpacked, over the limit"):
        store_of(tmp_path, {"a.tar": header.tobuf()})
    monkeypatch.setattr(archives, "LARGEST_UNPACKED", 2000)
    for name, pack in (("a.zip", zipped), ("a.tgz", tarred)):
        with pytest.raises(GaitError, match=f"{name} is too large"):
            store_of(tmp_path, {name: pack(FILES)})


@pytest.mark.parametrize(
    ("pattern", "path", "sequence"),
    [
        (
            "{subject}/{view}_{walk}/*.png",
            "x/Zoë B/front_door_2/1.PNG",
            ("Zoë B", "2", "front_door"),
        ),
        ("{subject}/{walk}/*", "a {b}/a {b}/w/w/7.bmp", ("a {b}", "w", "any")),
        ("{subject}/{walk}/*.jpg", "01/01/1.jpeg", ("01", "01", "any")),
        ("{subject}/{walk}/*", unicodedata.normalize("NFD", "Zoë/1/1.png"), ("Zoë", "1", "any")),
        ("{view}/{subject}-{condition}{walk}.png", "090/7-c1.png", ("7", "c-1", "90")),
    ],
)
def test_own_layouts(pattern, path, sequence):
    assert own_layout(pattern).place(path).sequence[:3] == sequence


def test_own_layout_mistakes(tmp_path):
    with pytest.raises(GaitError, match=r"must name \{subject\}"):
        own_layout("{person}/*.png")
    frames = {f"ann/1/{number}.png": encode(mask) for number, mask in enumerate(masks())}
    deeper = {name.replace("ann/1", "ann/2/masks"): content for name, content in frames.items()}
    with pytest.raises(GaitError, match="lies inside subject ann"):
        store_of(tmp_path, frames | deeper, "{subject}/{walk}/*.png")


def test_preprocessing_resumes_from_its_finished_shards(tmp_path, clean, monkeypatch):
    monkeypatch.setattr(sources, "FILES_A_SHARD", 10)
    source, out = write_tree(tmp_path / "source", FILES), tmp_path / "out.h5"
    plan, take, taken = prepare.Preparation(LAYOUTS["casia_b"], 64), reader.Reader.take, []

    def take_until_interrupted(self, path, content):
        taken.append(path)
        if len(taken) == 35:
            raise KeyboardInterrupt
        take(self, path, content)

    monkeypatch.setattr(reader.Reader, "take", take_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        prepare.prepare(source, out, plan)
    assert not out.exists()
    assert prepare.prepare(source, out, plan).digest == clean.digest
    assert len(taken) == 35 + 24
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.h5", "source"]


def test_parallel_and_serial_stores_are_equal(tmp_path, clean, monkeypatch):
    monkeypatch.setattr(sources, "FILES_A_SHARD", 7)
    plan = prepare.Preparation(LAYOUTS["casia_b"], 64)
    store = prepare.prepare(write_tree(tmp_path / "in", FILES), tmp_path / "out.h5", plan, 2)
    assert store.digest == clean.digest
