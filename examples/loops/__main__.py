"""Runs the four loops on data that Matplotlib ships, and draws what goes in and what comes out."""

from __future__ import annotations

import sys
from pathlib import Path

import matplotlib.cbook
import numpy as np
import scipy.ndimage
from image_files import sample
from matplotlib.figure import Figure

import gk
from loops.deconvolution import richardson_lucy
from loops.libraries import GK
from loops.poisson import solve_poisson
from loops.registration import phase_correlation
from loops.spectrogram import spectrogram

photograph = sample().channels.mean(axis=0)
figure = Figure(figsize=(13, 7.5), layout="constrained")
pictures = {}

psf = np.zeros_like(photograph)
psf[0, :15] = 1 / 15
shaken = gk.fft.filter(photograph, gk.fft.rfftn(psf))
pictures["Shaken"] = shaken
pictures["Deconvolved"] = richardson_lucy(GK, gk.asarray(shaken), gk.asarray(psf), iterations=50)

moves = np.random.default_rng(0).integers(-20, 21, (16, 2))
frames = np.stack([np.roll(photograph, move, (0, 1)) for move in moves]).astype(np.int16)
found = phase_correlation(GK, frames, photograph)
print(f"registration: {(found == moves).all(axis=1).sum()} of {len(moves)} shifts found")
pictures["Mean of moving frames"] = frames.mean(axis=0)
pictures["Registered"] = np.mean(
    [np.roll(frame, -move, (0, 1)) for frame, move in zip(frames, found, strict=True)], axis=0
)

edges = scipy.ndimage.laplace(photograph.astype(np.float64))
pictures["Laplacian"] = np.clip(edges, -30, 30)
pictures["Poisson's solution"] = solve_poisson(GK, edges)

recording = np.fromfile(matplotlib.cbook.get_sample_data("membrane.dat", asfileobj=False), np.float32)
power = spectrogram(GK, recording - recording.mean(), np.hanning(256).astype(np.float32))
pictures["Spectrogram"] = np.log(power.T[::-1])

panels = figure.subplots(2, 4).T.flatten()
panels[6].plot(recording, linewidth=0.4)
panels[6].set(title="A neuron's potential", xticks=[], yticks=[])
for panel, (title, picture) in zip([*panels[:6], panels[7]], pictures.items(), strict=True):
    panel.imshow(gk.asnumpy(picture), cmap="gray", aspect="auto")
    panel.set(title=title, xticks=[], yticks=[])
path = Path(sys.argv[1] if len(sys.argv) > 1 else "loops.png")
figure.savefig(path)
print(f"ran on {gk.device().description}, and wrote {path}")
