title: OLMo 2 7B
aliases: [olmo-2-1124-7b]
source: https://huggingface.co/allenai/OLMo-2-1124-7B-Instruct/blob/main/config.json
layers: 32
hidden: 4096
heads: 32
ffn: 11008
vocab: 100352
max_positions: 4096
qk_norm: full
recipe: {norm_epsilon: 1e-6, rope_base: 500000, also: norms after attention and MLP}
