"""How a linear classifier that was fitted at one bitrate does at others, on coded and on stable latents.

python bench/stable_latents.py FOLDER   # clips named LABEL_anything.flac, such as those of ESC-10

Each clip is summed up by its latents' means and deviations. Clips are held out an eighth at a time.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import melwire
from melwire.audio.open_audio import read_audio

FITTED_KBPS, TRIED_KBPS, FOLDS = 12, (3, 12, 48), 8


def summary(data, stable):
    coded = melwire.decode_latents(data)
    rows = (melwire.stable_latents(melwire.decode_frames(data)) if stable else coded)[coded[:, 0, 0] > 0, 0]
    return np.r_[rows.mean(axis=0), rows.std(axis=0)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.iterdir())
    labels, folds = np.array([path.stem.rpartition("_")[0] for path in paths]), np.arange(len(paths)) % FOLDS
    coded = {kbps: [melwire.encode(*read_audio(path), bitrate=kbps) for path in paths] for kbps in TRIED_KBPS}
    for stable in False, True:
        features = {
            kbps: np.array([summary(data, stable) for data in files]) for kbps, files in coded.items()
        }
        right = dict.fromkeys(TRIED_KBPS, 0)
        for is_held_out in (folds == fold for fold in range(FOLDS)):
            classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=500))
            classifier.fit(features[FITTED_KBPS][~is_held_out], labels[~is_held_out])
            for kbps in TRIED_KBPS:
                right[kbps] += np.sum(classifier.predict(features[kbps][is_held_out]) == labels[is_held_out])
        shares = ", ".join(f"{count / len(paths):.0%} at {kbps} kbps" for kbps, count in right.items())
        print(f"{'stable' if stable else 'coded'} latents, fitted at {FITTED_KBPS} kbps: {shares}")


if __name__ == "__main__":
    main()
