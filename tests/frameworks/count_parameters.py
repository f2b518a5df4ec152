"""Holds `plan show` to transformers' own count, on each sample config and on seeded changes of its sizes.

usage: count_parameters.py PLAN CONFIG...
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers

DOUBLED = """hidden_size intermediate_size moe_intermediate_size vocab_size num_experts n_routed_experts
    num_local_experts n_shared_experts q_lora_rank kv_lora_rank index_n_heads index_head_dim o_lora_rank hc_mult
    linear_num_value_heads linear_key_head_dim linear_conv_kernel_dim mamba_num_heads ssm_state_size n_groups
    conv_kernel moe_latent_size shared_expert_intermediate_size moe_shared_expert_intermediate_size
    global_head_dim num_global_key_value_heads depth""".split()
FLIPPED = "tie_word_embeddings attention_k_eq_v enable_moe_block use_conv_bias use_bias".split()
SET = {
    "gemma4": {"hidden_size_per_layer_input": 256, "num_kv_shared_layers": 12, "use_double_wide_mlp": True},
    "glm_moe_dsa": {"index_topk_freq": 4, "index_skip_topk_offset": 3},
}


def changed(config: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    result = {key: changed(value, rng) if key == "text_config" else value for key, value in config.items()}
    for key, value in config.items():
        if key in DOUBLED and value and rng.random() < 0.5:
            result[key] = 2 * value
        elif key in FLIPPED and rng.random() < 0.5:
            result[key] = not value
    return result | SET.get(config.get("model_type", "").removesuffix("_text"), {})


def counts_of_transformers(config: transformers.PreTrainedConfig) -> tuple[int, int]:
    sees = getattr(config, "vision_config", None) is not None
    auto = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    with torch.device("meta"):
        model = auto.from_config(config)
    vision = sum(p.numel() for name, p in model.named_parameters() if re.search("vis(ion|ual)|projector", name))
    return sum(p.numel() for p in model.parameters()) - vision, vision


def counts_of_plan(plan: str, folder: str) -> tuple[int, int] | str:
    done = subprocess.run([plan, "show", folder + "/config.json", "--json"], capture_output=True, text=True)
    if done.returncode != 0:
        return done.stderr
    shown = json.loads(done.stdout)
    return shown["parameters"], shown["vision_parameters"]


def main(plan: str, *paths: str) -> int:
    transformers.logging.set_verbosity_error()
    wrong = 0
    for path in paths:
        sample = json.loads(Path(path).read_text())
        for key in ("auto_map", "quantization_config"):
            sample.pop(key, None)
        for seed in range(3):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "config.json").write_text(json.dumps(changed(sample, random.Random(seed))))
                config = transformers.AutoConfig.from_pretrained(folder)
                expected = counts_of_transformers(config)
                as_published = counts_of_plan(plan, folder)
                config.save_pretrained(folder)
                as_saved = counts_of_plan(plan, folder)
            if (as_published, as_saved) != (expected, expected):
                wrong += 1
                print(f"{path}, seed {seed}: {expected}, but {as_published} and, as saved, {as_saved}")
    print(f"{3 * len(paths) - wrong} of {3 * len(paths)} agree")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
