title: Nemotron 3 Ultra 550B-A55B
aliases: [nemotron3-ultra]
source: https://huggingface.co/nvidia/NVIDIA-Nemotron-3-Ultra-550B-A55B-BF16/blob/main/config.json
layers: 108
hidden: 8192
vocab: 131072
ffn: 5120
max_positions: 262144
mtp_layers: 1
heads: 64
kv_heads: 2
head_dim: 128
layer_kinds:
  M: {name: Mamba layer, mixer: {kind: mamba2, heads: 256, head_dim: 64, groups: 8, state: 128}}
  E: {name: MoE layer, feed_forward: {kind: experts, latent: 2048}}
  A: {name: attention layer, mixer: attention}
  P: {name: prediction layer, mixer: attention, feed_forward: {kind: experts, latent: 2048}}
layer_pattern: MEMEMEMAEMEMEMAEMEMEMEMAEMEMEMEMAEMEMEMAEMEMEMEMAEMEMEMEMAEMEMEMAEMEMEMEMAEMEMEMEMAEMEMEMAEMEMEMEMAEMEMEMEME
mtp_kind: P
experts: 512
top_k: 22
expert_ffn: 5120
shared_expert_ffn: 10240
gated: false
position: none
mtp_shares_layer: true
recipe: {norm_epsilon: 1e-05, router_scale: 5.0, activation: relu2, router: sigmoid}
