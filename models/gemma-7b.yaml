title: Gemma 7B
source: config.json of google/gemma-7b, as in github.com/sgl-project/ome (testdata)
layers: 28
hidden: 3072
heads: 16
head_dim: 256
ffn: 24576
vocab: 256000
max_positions: 8192
tied_embeddings: true
recipe: {norm_epsilon: 1e-6, rope_base: 10000, activation: gelu, also: scaled embeddings}
