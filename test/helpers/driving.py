"""A robot in the rendered room, and a simple planner that knows only the grids that it gets."""

import math

import cv2
import numpy as np
from ground_scenes import cell_middles
from terrain import pose

from seg_ros.geometry.lens import Lens
from seg_ros.imaging.frame import Size
from seg_ros.synthetic.room import Room

LENS = Lens(Size(416, 320), 230, 230, 207.5, 159.5)
MOUNTING = pose(0.5, 28)
RADIUS, HEIGHT, MARGIN = 0.17, 0.5, 0.12
CELL, SIDE, STEP = 0.05, 140, 0.25
UNDER_THE_ROBOT = 0.4  # the ground that it starts on, and cannot see


def _disc(radius):
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * math.ceil(radius / CELL) + 1,) * 2)


def _cell(point):
    return tuple(np.floor(np.asarray(point)[::-1] / CELL + SIDE / 2).astype(int))


class World:
    """The truth, which the planner never sees."""

    def __init__(self, seed):
        self.room = Room(seed)
        self._low = [box for box in self.room.boxes if box.low[2] < HEIGHT]

    def clearance(self, point):
        gaps = [np.maximum(np.maximum(b.low[:2] - point, point - b.high[:2]), 0) for b in self._low]
        return min(self.room.half_width - np.abs(point).max(), *map(np.linalg.norm, gaps))

    def errand(self, rng):
        """A start and a goal with furniture between them."""
        while True:
            start, goal = rng.uniform(-self.room.half_width, self.room.half_width, (2, 2))
            has_room = (
                min(map(self.clearance, (start, goal))) > 0.5 and math.dist(start, goal) < 3.5
            )
            if has_room and min(map(self.clearance, np.linspace(start, goal, 30))) == 0:
                return start, goal

    def view(self, position, heading):
        robot = np.eye(4)
        robot[:3, :3], robot[:2, 3] = cv2.Rodrigues(np.array([0, 0, heading]))[0], position
        return self.room.render(LENS, robot @ MOUNTING)


class Planner:
    """It hopes that what it has not seen is free, but drives only on what it has seen to be."""

    def __init__(self, start):
        self.map = np.full((SIDE, SIDE), -1, np.int8)
        offsets = cell_middles(self.map) - start[:, None, None]
        self.map[np.hypot(*offsets) < UNDER_THE_ROBOT] = 0

    def add(self, grid, position, heading):
        x, y = cell_middles(self.map) - position[:, None, None]
        ahead = x * math.cos(heading) + y * math.sin(heading)
        left = y * math.cos(heading) - x * math.sin(heading)
        rows, columns = (
            np.floor(each / CELL + len(grid) / 2).astype(int) for each in (left, ahead)
        )
        near = np.hypot(x, y) < 2.5
        seen = grid[rows[near], columns[near]]
        self.map[near] = np.where(seen < 0, self.map[near], seen)

    def give_up_on_the_unseen(self, position):
        """What it cannot see from here, however it turns, it goes around."""
        near = np.hypot(*(cell_middles(self.map) - position[:, None, None])) < STEP + RADIUS + CELL
        self.map[near & (self.map < 0)] = 100

    def next_place(self, position, goal):
        """Where to go next, or None if there is no way, and whether that is known to be safe."""
        middles = cell_middles(self.map)
        away = np.hypot(*(middles - position[:, None, None]))
        safe = cv2.erode(np.uint8(self.map == 0), _disc(RADIUS)) > 0
        open_ = cv2.dilate(np.uint8(self.map == 100), _disc(RADIUS + MARGIN)) == 0
        # What it has just seen or given up on may put it inside the margin, which it may leave.
        open_ |= (away < 2 * CELL) | (safe & (away < STEP))
        steps, front = np.full(self.map.shape, np.inf), np.zeros(self.map.shape, np.uint8)
        front[_cell(goal)] = 1
        for count in range(3 * SIDE):
            steps[(front > 0) & np.isinf(steps)] = count
            if np.isfinite(steps[_cell(position)]):
                break
            kernel = np.ones((3, 3), np.uint8) if count % 2 else _disc(CELL)
            front = cv2.dilate(front, kernel) & open_
        else:
            return None, False
        nearer = (away < STEP) & (steps < steps[_cell(position)])
        places = middles[:, nearer].T[np.argsort((steps + away)[nearer], kind="stable")]
        for place in places:
            if all(safe[_cell(each)] for each in np.linspace(position, place, 6)[1:]):
                return place, True
        return (places[0] if len(places) else None), False


def drive(world, start, goal, grid_of, most_frames=90):
    """The places that the robot passes. `grid_of` takes a frame and its true labels."""
    planner, position, path, waits = Planner(start), start, [start], 0
    headings = list(np.radians([0, 60, 120, 180, 240, 300]))  # it looks around first
    for _ in range(most_frames):
        heading = headings.pop(0)
        planner.add(grid_of(*world.view(position, heading)[:2]), position, heading)
        if headings:
            continue
        place, is_safe = planner.next_place(position, goal)
        if place is not None:
            heading = math.atan2(*(place - position)[::-1])
        if is_safe:
            path += list(np.linspace(position, place, 6))
            position, waits = place, 0
        else:
            waits += 1
        if waits == 4:
            planner.give_up_on_the_unseen(position)
        if math.dist(position, goal) < 2 * CELL or waits > 6:
            break
        headings.append(heading + math.radians([0, 0, 40, -40, 80, -80, 180][waits]))
    return np.array(path)
