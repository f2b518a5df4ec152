title: Gemma 3 1B
source: config.json of Gemma 3 1B, as in github.com/sgl-project/ome (testdata)
layers: 26
hidden: 1152
heads: 4
kv_heads: 1
head_dim: 256
ffn: 6912
vocab: 262144
max_positions: 32768
tied_embeddings: true
norms_per_layer: 4
qk_norm: head
sliding_window: 512
full_attention_every: 6
recipe: {norm_epsilon: 1e-6, rope_base: 1000000, activation: gelu,
         also: scaled embeddings and another RoPE in its windowed layers}
