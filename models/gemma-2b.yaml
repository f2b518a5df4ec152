title: Gemma 2B
source: github.com/google/gemma_pytorch (gemma/config.py); tied as Gemma 7B is
layers: 18
hidden: 2048
heads: 8
kv_heads: 1
head_dim: 256
ffn: 16384
vocab: 256000
max_positions: 8192
tied_embeddings: true
recipe: {norm_epsilon: 1e-6, rope_base: 10000, activation: gelu, also: scaled embeddings}
