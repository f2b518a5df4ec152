title: Gemma 4 26B-A4B
source: https://huggingface.co/google/gemma-4-26B-A4B/blob/main/config.json
layers: 30
hidden: 2816
vocab: 262144
ffn: 2112
per_layer_input: 0
max_positions: 262144
tied_embeddings: true
vision: {layers: 27, hidden: 1152, heads: 16, ffn: 4304, patch: 16, gated: true, merge: 3, image_size: 768,
         projector: [1152, 2816], other_parameters: 23721264}
heads: 16
kv_heads: 8
head_dim: 256
layer_kinds:
  W: {name: windowed layer, mixer: {kind: attention, kv_heads: 8, head_dim: 256, window: 1024},
      feed_forward: {kind: experts, own_norms: true, shared_ffn: 2112}}
  G: {name: global layer, mixer: {kind: attention, kv_heads: 2, head_dim: 512, keys_as_values: true},
      feed_forward: {kind: experts, own_norms: true, shared_ffn: 2112}}
layer_pattern: WWWWWG
experts: 128
top_k: 8
expert_ffn: 704
norms_per_layer: 4
qk_norm: head
recipe: {norm_epsilon: 1e-06, rope_base: 1000000.0, rope_share: 0.25, rope_scaling: other, activation: gelu,
         also: scaled embeddings and capped logits and two kinds of RoPE}
