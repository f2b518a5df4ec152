title: Nemotron 3 Nano 30B-A3B
aliases: [nemotron3-nano]
source: https://huggingface.co/nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-BF16/blob/main/config.json
layers: 52
hidden: 2688
vocab: 131072
ffn: 1856
max_positions: 262144
heads: 32
kv_heads: 2
head_dim: 128
layer_kinds:
  M: {name: Mamba layer, mixer: {kind: mamba2, heads: 64, head_dim: 64, groups: 8, state: 128}}
  E: {name: MoE layer, feed_forward: experts}
  A: {name: attention layer, mixer: attention}
layer_pattern: MEMEMAEMEMEMAEMEMEMAEMEMEMAEMEMEMAEMEMEMEMAEMEMEMEME
experts: 128
top_k: 6
expert_ffn: 1856
shared_expert_ffn: 3712
gated: false
position: none
mtp_shares_layer: true
recipe: {norm_epsilon: 1e-05, router_scale: 2.5, activation: relu2, router: sigmoid}
