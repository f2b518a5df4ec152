title: Gemma 3 27B
source: https://huggingface.co/google/gemma-3-27b-pt/blob/main/config.json
layers: 62
hidden: 5376
heads: 32
kv_heads: 16
head_dim: 128
ffn: 21504
vocab: 262208
max_positions: 131072
tied_embeddings: true
norms_per_layer: 4
qk_norm: head
sliding_window: 1024
full_attention_every: 6
recipe: {norm_epsilon: 1e-6, rope_base: 1000000, activation: gelu, rope_scaling: other, rope_factor: 8,
         also: scaled embeddings and another RoPE in its windowed layers}
vision: {layers: 27, hidden: 1152, heads: 16, ffn: 4304, patch: 14, merge: 4, image_size: 896, tiles: true,
         projector: [1152, 5376], other_parameters: 5119344}
