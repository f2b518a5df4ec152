title: Nemotron-H 56B
source: https://huggingface.co/nvidia/Nemotron-H-56B-Base-8K/blob/main/config.json
layers: 118
hidden: 8192
vocab: 131072
ffn: 32768
max_positions: 8192
heads: 64
kv_heads: 8
head_dim: 128
layer_kinds:
  M: {name: Mamba layer, mixer: {kind: mamba2, heads: 256, head_dim: 64, groups: 8, state: 256}}
  F: {name: MLP layer, feed_forward: mlp}
  A: {name: attention layer, mixer: attention}
layer_pattern: MFMFMFMAFMFMFMFMFMAFMFMFMFMFMAFMFMFMFMFMAFMFMFMFMFMAFMFMFMFMFMAFMFMFMFMFMAFMFMFMFMFMAFMFMFMFMFMAFMFMFMFMFMAFMFMFMFMFMF
gated: false
position: none
mtp_shares_layer: true
recipe: {norm_epsilon: 1e-05, activation: relu2, router: sigmoid}
