"""Articulated 3-D walkers, and their silhouettes from any azimuth.

Lengths are shares of body height. A walker heads along z, with y up and x to its side.
"""

from collections.abc import Sequence

import cv2
import numpy as np

# Mean, spread between subjects, and spread between the walks of one subject.
TRAITS = {
    "hip_height": (0.52, 0.022, 0.003),
    "thigh_share": (0.5, 0.025, 0.003),
    "shoulder_height": (0.81, 0.012, 0.002),
    "arm": (0.36, 0.03, 0.004),
    "head": (0.056, 0.006, 0.0008),
    "neck": (0.024, 0.004, 0.0006),
    "shoulder_width": (0.105, 0.012, 0.002),
    "hip_width": (0.088, 0.011, 0.002),
    "chest": (0.062, 0.009, 0.0015),
    "belly": (0.06, 0.011, 0.0015),
    "leg": (0.042, 0.006, 0.001),
    "stance": (0.048, 0.008, 0.002),
    "stride": (0.36, 0.045, 0.035),
    "knee_lift": (0.95, 0.14, 0.05),
    "arm_swing": (0.32, 0.11, 0.07),
    "elbow": (0.35, 0.15, 0.07),
    "arm_spread": (0.09, 0.035, 0.02),
    "lean": (0.04, 0.035, 0.02),
    "head_forward": (0.015, 0.011, 0.004),
    # What the camera and the segmentation add differs between walks only.
    "roll": (0.0, 0.0, 0.027),
    "heading": (0.0, 0.0, 0.06),
    "outline": (0.0, 0.0, 0.005),
}
_MEAN, _BETWEEN, _WITHIN = np.array(list(TRAITS.values())).T
CAMERA_PITCH = 0.15
_CAP = np.linspace(-np.pi / 2, np.pi / 2, 5)
_SUBPIXEL_BITS = 4

Traits = dict[str, float]
Radius = float | tuple[float, float]
Limb = tuple[np.ndarray, np.ndarray, Radius, Radius]


def draw_subject(rng: np.random.Generator) -> np.ndarray:
    return _MEAN + _BETWEEN * rng.normal(size=len(TRAITS)).clip(-2.2, 2.2)


def draw_walk(
    subject: np.ndarray, condition: str, rng: np.random.Generator, unrest: float = 1
) -> Traits:
    """`unrest` scales how much one subject's walks differ."""
    values = subject + unrest * _WITHIN * rng.normal(size=len(TRAITS))
    traits = dict(zip(TRAITS, values, strict=True))
    traits["stride"] *= {"fq": 1.2, "fs": 0.8}.get(condition, 1)
    traits["coat"] = rng.uniform(0.008, 0.022) if condition == "cl" else 0
    traits["bag"] = rng.uniform(0.045, 0.07) if condition in ("bg", "fb") else 0
    traits["bag_height"] = rng.uniform(0.45, 0.7)
    return traits


def _limbs(t: Traits, phase: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Limb ends [limb, 2, frame, 3], and their radii [limb, 2, (sideways, forwards)]."""

    def point(x: float, y: float, z: float) -> np.ndarray:
        return np.broadcast_to([x, y, z], (len(phase), 3))

    def spine(y: float, forward: float = 0) -> np.ndarray:
        return point(0, y, (y - t["hip_height"]) * t["lean"] + forward)

    def swung(start: np.ndarray, length: float, angle: np.ndarray, out: float = 0) -> np.ndarray:
        return start + length * np.stack([0 * angle + out, -np.cos(angle), np.sin(angle)], 1)

    coat, top = t["coat"], t["shoulder_height"]
    pelvis, waist, chest = spine(t["hip_height"]), spine(0.64), spine(top - 0.04)
    crown = spine(1 - t["head"], t["head_forward"])
    hips = (t["hip_width"] + coat, 0.06 + coat)
    belly = (0.9 * t["hip_width"] + coat, t["belly"] + coat)
    limbs: list[Limb] = [
        (pelvis, waist, hips, belly),
        (waist, chest, belly, (t["shoulder_width"] + coat, t["chest"] + coat)),
        (chest, crown, t["neck"], t["neck"]),
        (crown - point(0, 0.02, 0), crown, 0.8 * t["head"], (0.85 * t["head"], t["head"])),
    ]
    if coat:
        limbs.append((pelvis, spine(t["hip_height"] - 5 * coat), hips, hips))
    if t["bag"]:
        bag = spine(t["bag_height"], -0.08) + point(0.06, 0, 0)
        limbs.append((bag, bag - point(0, 0.06, 0), t["bag"], t["bag"]))
    for side in (1, -1):
        swing = side * np.sin(phase)
        thigh = t["stride"] * swing + 0.08
        bend = 0.1 + t["knee_lift"] * np.maximum(side * np.cos(phase + 0.5), 0) ** 2
        hip = pelvis + point(side * t["stance"], 0, 0)
        knee = swung(hip, t["thigh_share"] * t["hip_height"], thigh)
        ankle = swung(knee, (0.95 - t["thigh_share"]) * t["hip_height"], thigh - bend)
        shoulder = spine(top - 0.02) + point(side * t["shoulder_width"], 0, 0)
        arm, out = -t["arm_swing"] * swing, side * t["arm_spread"]
        elbow = swung(shoulder, t["arm"] / 2, arm, out)
        limbs += [
            (hip, knee, 1.15 * t["leg"], 0.8 * t["leg"]),
            (knee, ankle, 0.8 * t["leg"], 0.5 * t["leg"]),
            (ankle, swung(ankle, 0.09, 0.6 * (thigh - bend) + 1.4), 0.021, 0.015),
            (shoulder, elbow, 0.027 + coat / 2, 0.022 + coat / 2),
            (elbow, swung(elbow, t["arm"] / 2, arm + t["elbow"], out), 0.022 + coat / 2, 0.016),
        ]
    ends = np.array([limb[:2] for limb in limbs])
    radii = np.array([[np.zeros(2) + radius for radius in limb[2:]] for limb in limbs])
    return ends, (radii + t["outline"]).clip(0.004)


def silhouettes(
    traits: Traits, azimuths: Sequence[int], frames: int, height: int, rng: np.random.Generator
) -> np.ndarray:
    """One gait cycle as [view, frame, height, 4 height / 3] of 0 and 255."""
    ends, radii = _limbs(traits, 2 * np.pi * (np.arange(frames) / frames + rng.random()))
    angle = (np.radians(azimuths) + traits["heading"])[:, None, None, None]
    x, y, z = np.moveaxis(ends, (3, 2), (0, 1))
    across = x * np.cos(angle) - z * np.sin(angle)
    up = y - CAMERA_PITCH * (x * np.sin(angle) + z * np.cos(angle))
    # Points in the picture are complex numbers, [view, frame, limb, end].
    roll = traits["roll"] + 0.01 * rng.normal(size=angle.shape)
    points = (across - 1j * (up - 0.5)) * np.exp(1j * roll)
    reach = np.hypot(radii[..., 0] * np.cos(angle), radii[..., 1] * np.sin(angle))
    outward = points - points[..., ::-1]
    outward /= abs(outward) + 1e-9
    cap = radii.min(2)[..., None] * np.cos(_CAP) + 1j * reach[..., None] * np.sin(_CAP)
    outlines = (points[..., None] + outward[..., None] * cap).reshape(*points.shape[:3], -1)
    # Segmentation noise: ragged edges, and now and then a limb that is missed.
    outlines += 0.006 * (rng.random(outlines.shape) - 0.5) * (1 + 1j)
    missed = rng.random(outlines.shape[:3]) < 0.01
    missed[..., :4] = False

    width = 4 * height // 3
    travel = np.linspace(0.2, -0.2, frames)[:, None, None] * np.sin(angle) * height
    pixels = (0.88 * height * outlines + travel + (width + 1j * height) / 2) * 2**_SUBPIXEL_BITS
    corners = np.stack([pixels.real, pixels.imag], 4).astype(np.int32)
    canvas = np.zeros((len(azimuths), frames, height, width), np.uint8)
    for view, frame in np.ndindex(canvas.shape[:2]):
        picture = canvas[view, frame]
        for limb in corners[view, frame][~missed[view, frame]]:
            cv2.fillConvexPoly(picture, limb, (255,), cv2.LINE_8, _SUBPIXEL_BITS)
    return canvas
