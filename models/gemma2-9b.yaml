title: Gemma 2 9B
source: https://huggingface.co/google/gemma-2-9b/blob/main/config.json
layers: 42
hidden: 3584
heads: 16
kv_heads: 8
head_dim: 256
ffn: 14336
vocab: 256000
max_positions: 8192
tied_embeddings: true
norms_per_layer: 4
sliding_window: 4096
full_attention_every: 2
recipe: {norm_epsilon: 1e-6, rope_base: 10000, activation: gelu, also: scaled embeddings and capped logits}
