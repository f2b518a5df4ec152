title: Gemma 2 27B
source: Gemma-2-27b in github.com/Lightning-AI/litgpt (litgpt/config.py); tied as Gemma 2 9B is
layers: 46
hidden: 4608
heads: 32
kv_heads: 16
head_dim: 128
ffn: 36864
vocab: 256000
max_positions: 8192
tied_embeddings: true
norms_per_layer: 4
sliding_window: 4096
full_attention_every: 2
recipe: {norm_epsilon: 1e-6, rope_base: 10000, activation: gelu, also: scaled embeddings and capped logits}
