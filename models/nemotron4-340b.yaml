title: Nemotron-4 340B
aliases: [nemotron-340b]
source: config.json of huggingface.co/mgoin/Nemotron-4-340B-Base-hf, and NeMo's Nemotron4Config340B
layers: 96
hidden: 18432
heads: 96
kv_heads: 8
ffn: 73728
vocab: 256000
max_positions: 4096
gated: false
norm: layernorm
recipe: {norm_epsilon: 1e-5, rope_base: 10000, rope_share: 0.5, activation: relu2}
