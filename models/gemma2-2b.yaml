title: Gemma 2 2B
source: config.json of google/gemma-2-2b, as in github.com/sgl-project/ome (testdata)
layers: 26
hidden: 2304
heads: 8
kv_heads: 4
head_dim: 256
ffn: 9216
vocab: 256000
max_positions: 8192
tied_embeddings: true
norms_per_layer: 4
sliding_window: 4096
full_attention_every: 2
recipe: {norm_epsilon: 1e-6, rope_base: 10000, activation: gelu, also: scaled embeddings and capped logits}
