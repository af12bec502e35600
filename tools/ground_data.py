"""Gathers what `lite_fpn_ground` learns from into one data set of `ground` and `other`.

    ./run python tools/ground_data.py SOURCES OUTPUT FOOTAGE

SOURCES holds `ground/SITE/` in the `folder` layout, `desk/` with depth and poses, `streets/`,
`photos/` with the files that `ground_photos.yaml` lists, and `open_images/` with those that
`ground_footage.txt` and `ground_hazards.yaml` list. FOOTAGE gets the frames that a teacher will
label. OUTPUT's `hazards/` has photos of stairs, lawns and glass that no run learns from.
"""

import argparse
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
from ground_hazards import GROUND, with_lawn, with_stairs
from ground_photos import HAZARDS, HOMES, grasses, photo_frames

from seg_ros.datasets.registry import open_dataset
from seg_ros.geometry.depth import read_depth
from seg_ros.geometry.frame_axes import X_FORWARD_FROM_OPTICAL
from seg_ros.geometry.lens import Floats, Lens
from seg_ros.geometry.transforms import matrix_of
from seg_ros.imaging.frame import UNLABELLED, Frame, Pixels, Size
from seg_ros.imaging.image_files import read_rgb, write_image
from seg_ros.support.outputs import empty_folder_output
from seg_ros.synthetic.room import CABINET, FLOOR, Box, Room, camera_pose, room_lens
from seg_ros.synthetic.scenes import street_frame
from seg_ros.synthetic.street import PAVEMENT, ROAD

CLASSES = "ground:60,200,90\nother:220,60,60\n"
SITE_GROUND = ("road", "sidewalk", "speedbreaker")
# Neighbouring frames are alike, so each site holds out whole stretches, with a gap around them.
HELD_OUT = {"val": (0.30, 0.36), "test": (0.70, 0.80)}
GAP = 0.01
SLIVER = np.ones((11, 11), np.uint8)
DESK_LENS = Lens(Size(640, 480), 517.3, 516.5, 318.6, 255.3)
DESK_FLOOR, DESK_RAISED = 0.08, 0.15  # metres. Heights between these stay unlabelled
ROOMS, FIRST_ROOM, ROOM_SIZE = 80, 1000, Size(480, 360)
ROBOT_VIEWS, STREETS = 600, 50
PHOTO_REPEATS, VIEW_REPEATS = 6, 3  # they are few, but no other frames are so varied
HAZARD_REPEATS, DRAWN_HAZARDS = 3, 120
FOOTAGE_PHOTOS, FOOTAGE_REPEATS = Path(__file__).with_name("ground_footage.txt"), 3


def mask_of(is_ground: Pixels, is_known: Pixels | bool = True) -> Pixels:
    return np.where(is_known, ~is_ground, UNLABELLED).astype(np.uint8)


def split_at(share: float) -> str | None:
    for split, (start, end) in HELD_OUT.items():
        if start - GAP <= share < end + GAP:
            return split if start <= share < end else None
    return "train"


def site_frames(site: Path) -> Iterator[tuple[str, Frame]]:
    data = open_dataset("folder", site, "test")
    ground = [number for number, name in enumerate(data.class_names) if name in SITE_GROUND]
    for index in range(len(data)):
        if split := split_at(index / len(data)):
            frame = data.frame(index)
            assert frame.true_labels is not None
            is_ground = np.isin(frame.true_labels, ground)
            if is_ground.mean() < 0.02:  # its labeller has left the ground out
                continue
            # The polygons of a road and its pavement leave a sliver between them.
            closed = cv2.morphologyEx(is_ground.view(np.uint8), cv2.MORPH_CLOSE, SLIVER) > 0
            mask = mask_of(is_ground, (closed == is_ground) & (frame.true_labels != UNLABELLED))
            yield split, Frame(frame.rgb, f"{site.name}_{frame.name}", mask)


def desk_frames(desk: Path) -> Iterator[tuple[str, Frame]]:
    """Labelled by each pixel's measured height, which tells a table top from the floor."""
    for name, *pose in np.loadtxt(desk / "poses.txt", str):
        x, y, z, qx, qy, qz, qw = map(float, pose)
        rotation, shift = SimpleNamespace(x=qx, y=qy, z=qz, w=qw), SimpleNamespace(x=x, y=y, z=z)
        up = matrix_of(SimpleNamespace(rotation=rotation, translation=shift))[2]
        depth = read_depth(desk / "depth" / f"{name}.png")
        height = np.tensordot(up[:3], DESK_LENS.rays() * depth, 1) + up[3]
        known = (depth > 0) & ((height < DESK_FLOOR) | (height > DESK_RAISED))
        rgb = read_rgb(next((desk / "images").glob(f"{name}.*")))
        yield "train", Frame(rgb, f"desk_{name}", mask_of(height < DESK_FLOOR, known))


def room_frames() -> Iterator[tuple[str, Frame]]:
    rng = np.random.default_rng(0)
    for seed in range(FIRST_ROOM, FIRST_ROOM + ROOMS):
        pose = camera_pose(rng.uniform(0, 60))
        pose[2, 3] = rng.uniform(0.3, 1.4)
        rgb, labels, _ = Room(seed).render(room_lens(ROOM_SIZE), pose)
        yield "train", Frame(rgb, f"room_{seed}", mask_of(labels == FLOOR))


def outlined_frames(outlines: Path, folder: Path, repeats: int) -> Iterator[tuple[str, Frame]]:
    for photo, frame in photo_frames(outlines, folder):
        if photo.held_out:
            yield "hazards", frame
            continue
        for repeat in range(VIEW_REPEATS if photo.panorama else repeats):
            yield "train", replace(frame, name=f"{frame.name}_{repeat}")


def drawn_hazards(sources: Path) -> Iterator[tuple[str, Frame]]:
    """On frames that have open ground in front of the camera."""

    def open_ground(frames: Iterator[tuple[str, Frame]]) -> list[Frame]:
        return [
            frame
            for split, frame in frames
            if split == "train" and np.mean(np.asarray(frame.true_labels)[-60:] == GROUND) > 0.8
        ]

    rng, grass = np.random.default_rng(2), list(grasses(sources / "open_images"))
    outdoors = open_ground(site_frames(sources / "ground" / "campus"))
    indoors = open_ground(site_frames(sources / "ground" / "lobby"))
    indoors += open_ground(site_frames(sources / "ground" / "library"))
    indoors += open_ground(outlined_frames(HOMES, sources / "photos", PHOTO_REPEATS))
    for number in range(DRAWN_HAZARDS):
        lawn = with_lawn(outdoors[rng.integers(len(outdoors))], grass, rng)
        places = indoors if number % 3 else outdoors
        stairs = with_stairs(places[rng.integers(len(places))], rng)
        yield "train", replace(lawn, name=f"lawn_{number}")
        yield "train", replace(stairs, name=f"stairs_{number}")


def street_frames() -> Iterator[tuple[str, Frame]]:
    for seed in range(FIRST_ROOM, FIRST_ROOM + STREETS):
        frame = street_frame(seed, seed % 60, ROOM_SIZE)
        is_ground = np.isin(np.asarray(frame.true_labels), (ROAD, PAVEMENT))
        yield "train", Frame(frame.rgb, f"street_{seed}", mask_of(is_ground))


def box_ahead(place: Floats, heading: Floats, rng: np.random.Generator) -> Box:
    """Often grey, and so near that it hides its own foot: it then looks most like a road."""
    half = rng.uniform(0.1, 0.35, 2)
    middle = place + heading * (np.min(half / np.abs(heading)) + 0.1 * 10 ** rng.random())
    colour = rng.uniform(40, 200) + rng.uniform(-40, 40, 3) * rng.random() ** 2
    top = rng.uniform(0.15, 0.8)
    return Box(np.append(middle - half, 0), np.append(middle + half, top), colour, CABINET)


def robot_views() -> Iterator[tuple[str, Frame]]:
    """From anywhere on the floor of a room, near its walls too, through narrow and wide lenses."""
    rng = np.random.default_rng(1)
    for seed in range(FIRST_ROOM + ROOMS, FIRST_ROOM + ROOMS + ROBOT_VIEWS):
        room, pose = Room(seed), np.eye(4)
        while True:
            place = rng.uniform(-1, 1, 2) * (room.half_width - 0.25)
            if not any(
                ((b.low[:2] - 0.2 < place) & (place < b.high[:2] + 0.2)).all() for b in room.boxes
            ):
                break
        heading = rng.uniform(0, 2 * np.pi)
        if seed % 2:  # across the boards, which then look most like steps
            heading = np.pi * (place[0] < 0) + rng.normal(0, 0.04)
        yaw, pitch = (
            cv2.Rodrigues(np.array(turn))[0]
            for turn in ((0, 0, heading), (0, rng.uniform(0, 0.6), 0))
        )
        pose[:3, :3] = yaw @ pitch @ X_FORWARD_FROM_OPTICAL[:3, :3]
        pose[:3, 3] = *place, rng.uniform(0.25, 0.9)
        if seed % 4 == 0:
            room.boxes.append(box_ahead(place, yaw[:2, 0], rng))
        focal = rng.uniform(0.5, 1) * ROOM_SIZE.width
        rgb, labels, _ = room.render(replace(room_lens(ROOM_SIZE), fx=focal, fy=focal), pose)
        yield "train", Frame(rgb, f"room_{seed}", mask_of(labels == FLOOR))


def write_footage(sources: Path, folder: Path) -> None:
    """Each several times, so that they make half of the samples. A teacher labels each once."""
    streets = sorted((sources / "streets").glob("*.jpg"))[::4]  # neighbours are alike
    names = re.findall(r"\b[0-9a-f]{16}\b", FOOTAGE_PHOTOS.read_text())
    photos = [sources / "open_images" / f"{name}.jpg" for name in names]
    folder.mkdir()
    for repeat in range(FOOTAGE_REPEATS):
        for path in (*streets, *photos):
            shutil.copyfile(path, folder / f"{repeat}_{path.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("footage", type=Path)
    given = parser.parse_args()
    output = empty_folder_output(given.output, "and is not empty.", "classes.txt")
    with empty_folder_output(given.footage, "and is not empty.").staged() as made:
        write_footage(given.sources, made)
    sites = [site_frames(site) for site in sorted((given.sources / "ground").iterdir())]
    with output.staged() as made:
        for frames in (
            *sites,
            desk_frames(given.sources / "desk"),
            outlined_frames(HOMES, given.sources / "photos", PHOTO_REPEATS),
            outlined_frames(HAZARDS, given.sources / "open_images", HAZARD_REPEATS),
            drawn_hazards(given.sources),
            room_frames(),
            robot_views(),
            street_frames(),
        ):
            for split, frame in frames:
                assert frame.true_labels is not None
                write_image(made / split / "images" / f"{frame.name}.jpg", frame.rgb)
                write_image(made / split / "masks" / f"{frame.name}.png", frame.true_labels)
        for folder in (made, made / "hazards"):
            (folder / "classes.txt").write_text(CLASSES)


if __name__ == "__main__":
    main()
