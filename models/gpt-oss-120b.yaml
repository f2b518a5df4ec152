title: gpt-oss-120b
source: config.json of openai/gpt-oss-120b, as in github.com/sgl-project/ome (testdata)
layers: 36
hidden: 2880
heads: 64
kv_heads: 8
head_dim: 64
vocab: 201088
max_positions: 131072
bias: true
attention_sinks: true
sliding_window: 128
full_attention_every: 2
experts: 128
top_k: 4
expert_ffn: 2880
recipe: {norm_epsilon: 1e-5, rope_base: 150000, rope_scaling: yarn, rope_factor: 32, activation: clamped-swiglu}
