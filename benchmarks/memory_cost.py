"""Time and size of the pane memory over 10,000 simulated frames and 500 panes."""

import pickle
import time

import numpy as np

from glass_perception.frame import Quality
from glass_perception.mapping.memory import PaneMemory
from glass_perception.settings.mapping import MappingSettings
from glass_perception.simulation.endurance import ring_drive

FRAMES, PANES, SIZE, BLOCK = 10_000, 500, (640, 480), 2_500


def main() -> None:
    print("| forget_after | frames | median | 99th centile | held | obstacles | clearing |")
    print("| --- " * 7 + "|")
    for settings in (MappingSettings(), MappingSettings(forget_after=10_000)):
        memory, costs = PaneMemory(settings), []
        for number, view in enumerate(ring_drive(PANES, FRAMES, SIZE), start=1):
            began = time.process_time()
            hazards = memory.update(*view, Quality.GOOD)
            spent = time.process_time() - began
            costs.append((1e3 * spent, hazards.obstacles.size * 4e-3, hazards.clearing.size * 4e-3))
            if number % BLOCK == 0:
                ms, obstacles, clearing = np.transpose(costs[-BLOCK:])
                print(
                    f"| {settings.forget_after:g} m | {number - BLOCK + 1} to {number} "
                    f"| {np.median(ms):.1f} ms | {np.percentile(ms, 99):.1f} ms "
                    f"| {len(pickle.dumps(memory)) / 1e6:.2f} MB "
                    f"| {obstacles.max():.0f} kB | {clearing.max():.0f} kB |"
                )


if __name__ == "__main__":
    main()
