title: Qwen3.5 27B
source: https://huggingface.co/Qwen/Qwen3.5-27B/blob/main/config.json
layers: 64
hidden: 5120
vocab: 248320
ffn: 17408
max_positions: 262144
mtp_layers: 1
vision: {layers: 27, hidden: 1152, heads: 16, ffn: 4304, patch: 16, merge: 2, image_size: 448, patch_inputs: 1536,
         projector: [4608, 4608, 5120], other_parameters: 3063536}
heads: 24
kv_heads: 4
head_dim: 256
layer_kinds:
  D: {name: DeltaNet layer, mixer: {kind: gated_delta_net, key_heads: 16, value_heads: 48, key_dim: 128,
      value_dim: 128}, feed_forward: mlp}
  A: {name: gated attention layer, mixer: {kind: attention, output_gate: true}, feed_forward: mlp}
layer_pattern: DDDA
mtp_kind: A
qk_norm: head
recipe: {norm_epsilon: 1e-06, rope_base: 10000000, rope_share: 0.25}
