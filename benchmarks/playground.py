"""Python's share of a frame of the playground: an epoch of training, the pictures and the JSON."""

import json

from harness import OURS, heading, race, report_time

import chalkgrad as cg

LIMIT = 1 / 90  # 30 frames a second, with Python three times slower in a browser


def frame(show, **settings):
    page = cg.playground(**settings)
    version = page.opening({})["setup"]["version"]
    event = {"do": "train", "steps": 100, "show": show, "version": version}
    return lambda: json.dumps(page.answer(event))


def main():
    heading("The playground")
    for name, work in {
        "2-8-8-1 on 200 points, weights": frame("weights"),
        "2-8-8-1 on 200 points, gradients": frame("gradients"),
        "2-8-8-4 on 200 points": frame("weights", data="blobs"),
        "1-8-8-1 on 200 points": frame("weights", data="curve"),
    }.items():
        report_time(f"a frame of {name}", race({OURS: work}, rounds=3)[OURS], LIMIT)


if __name__ == "__main__":
    main()
