title: Mixtral 8x7B
aliases: [mixtral-8x7b-v0.1, mixtral-8x7b-instruct-v0.1]
source: https://huggingface.co/mistralai/Mixtral-8x7B-v0.1/blob/main/config.json
layers: 32
hidden: 4096
heads: 32
kv_heads: 8
vocab: 32000
max_positions: 32768
experts: 8
top_k: 2
expert_ffn: 14336
recipe: {norm_epsilon: 1e-5, rope_base: 1000000}
