title: Nemotron 3 Super 120B-A12B
aliases: [nemotron3-super]
source: https://huggingface.co/nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-NVFP4/blob/main/config.json
layers: 88
hidden: 4096
vocab: 131072
ffn: 2688
max_positions: 262144
mtp_layers: 1
heads: 32
kv_heads: 2
head_dim: 128
layer_kinds:
  M: {name: Mamba layer, mixer: {kind: mamba2, heads: 128, head_dim: 64, groups: 8, state: 128}}
  E: {name: MoE layer, feed_forward: {kind: experts, latent: 1024}}
  A: {name: attention layer, mixer: attention}
  P: {name: prediction layer, mixer: attention, feed_forward: {kind: experts, latent: 1024}}
layer_pattern: MEMEMEMAEMEMEMEMAEMEMEMEMAEMEMEMEMEMAEMEMEMEMEMAEMEMEMEMEMAEMEMEMEMEMAEMEMEMEMAEMEMEMEME
mtp_kind: P
experts: 512
top_k: 22
expert_ffn: 2688
shared_expert_ffn: 5376
gated: false
position: none
mtp_shares_layer: true
recipe: {norm_epsilon: 1e-05, router_scale: 5.0, activation: relu2, router: sigmoid}
