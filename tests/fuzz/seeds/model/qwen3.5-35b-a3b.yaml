title: Qwen3.5 35B-A3B
aliases: [qwen3.5-35b]
source: https://huggingface.co/Qwen/Qwen3.5-35B-A3B/blob/main/config.json
layers: 40
hidden: 2048
vocab: 248320
ffn: 12288
max_positions: 262144
mtp_layers: 1
vision: {layers: 27, hidden: 1152, heads: 16, ffn: 4304, patch: 16, merge: 2, image_size: 448, patch_inputs: 1536,
         projector: [4608, 4608, 2048], other_parameters: 3060464}
heads: 16
kv_heads: 2
head_dim: 256
layer_kinds:
  D: {name: DeltaNet MoE layer, mixer: {kind: gated_delta_net, key_heads: 16, value_heads: 32, key_dim: 128,
      value_dim: 128}, feed_forward: experts}
  A: {name: gated attention MoE layer, mixer: {kind: attention, output_gate: true}, feed_forward: experts}
layer_pattern: DDDA
mtp_kind: A
experts: 256
top_k: 8
expert_ffn: 512
shared_expert_ffn: 512
shared_expert_gate: true
qk_norm: head
recipe: {norm_epsilon: 1e-06, rope_base: 10000000, rope_share: 0.25}
