title: GPT-3 6.7B
source: GPT-3 6.7B in github.com/zdaiot/Megatron-DeepSpeed (ds_pretrain_gpt_125M.sh); full attention in every layer
layers: 32
hidden: 4096
heads: 32
ffn: 16384
vocab: 50257
max_positions: 2048
position: learned
gated: false
tied_embeddings: true
norm: layernorm
bias: true
recipe: {norm_epsilon: 1e-5}
