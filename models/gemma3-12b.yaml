title: Gemma 3 12B
source: Gemma3Config12B in github.com/NVIDIA-NeMo/NeMo
layers: 48
hidden: 3840
heads: 16
kv_heads: 8
head_dim: 256
ffn: 15360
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
         projector: [1152, 3840], other_parameters: 5119344}
