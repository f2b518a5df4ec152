title: Qwen3-Next 80B-A3B
aliases: [qwen3-next]
source: https://huggingface.co/Qwen/Qwen3-Next-80B-A3B-Instruct/blob/main/config.json
layers: 48
hidden: 2048
vocab: 151936
ffn: 5120
max_positions: 262144
heads: 16
kv_heads: 2
head_dim: 256
layer_kinds:
  D: {name: DeltaNet MoE layer, mixer: {kind: gated_delta_net, key_heads: 16, value_heads: 32, key_dim: 128,
      value_dim: 128}, feed_forward: experts}
  A: {name: gated attention MoE layer, mixer: {kind: attention, output_gate: true}, feed_forward: experts}
layer_pattern: DDDA
experts: 512
top_k: 10
expert_ffn: 512
shared_expert_ffn: 512
shared_expert_gate: true
qk_norm: head
recipe: {norm_epsilon: 1e-06, rope_base: 10000000, rope_share: 0.25}
