"""Plots how the speed of Llama 70B's pre-training changes with the number of GPUs: sweep.py [PICTURE]."""

import sys

import matplotlib.pyplot as plt
import meshplan

frame = meshplan.search(model="llama70b", cluster=["h100", "h200"], gpus=[64, 128, 256, 512, 1024]).to_pandas()
print(frame[["cluster", "gpus", "tp", "pp", "step_time_s", "tokens_per_s_per_gpu"]])

for cluster, plans in frame.groupby("cluster"):
    speed = plans["tokens_per_s_per_gpu"]
    plt.errorbar(plans["gpus"], speed, yerr=speed * plans["error_band"], marker="o", capsize=3, label=cluster)
plt.xscale("log", base=2)
plt.xlabel("GPUs")
plt.ylabel("Tokens a second for each GPU")
plt.legend()
plt.savefig(sys.argv[1] if len(sys.argv) > 1 else "sweep.png")
