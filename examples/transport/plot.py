"""plot.py PROBLEM.json FLUX.npy OUT.png: draw the lowest z plane of a flux, and its boxes."""

import json
import sys

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LogNorm

problem_path, flux_path, picture_path = sys.argv[1:]
with open(problem_path, encoding="utf-8-sig") as file:
    problem = json.load(file)
plane = np.load(flux_path, mmap_mode="r")[:, 0].sum(axis=0)
width, height, _ = problem["grid"]["size"]

figure, axes = plt.subplots(figsize=(5, 4), layout="constrained")
image = axes.imshow(plane, origin="lower", extent=(0, width, 0, height), norm=LogNorm())
for region in problem["regions"]:
    x0, x1, y0, y1, z0, _ = region["box"]
    if z0 <= 0:
        axes.add_patch(plt.Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, color="white"))
        axes.annotate(
            region["material"],
            (x0, y1),
            (3, -3),
            textcoords="offset points",
            va="top",
            fontsize=8,
            bbox={"color": "white", "alpha": 0.7, "pad": 1},
        )
axes.set(xlabel="x", ylabel="y")
figure.colorbar(image, label="scalar flux, of all groups")
figure.savefig(picture_path, dpi=100)
