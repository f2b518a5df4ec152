title: Qwen3-VL 30B-A3B
source: https://huggingface.co/Qwen/Qwen3-VL-30B-A3B-Instruct/blob/main/config.json
layers: 48
hidden: 2048
vocab: 151936
ffn: 6144
max_positions: 262144
vision: {layers: 27, hidden: 1152, heads: 16, ffn: 4304, patch: 16, merge: 2, image_size: 448, patch_inputs: 1536,
         projector: [4608, 4608, 2048], projectors: 4, other_parameters: 3108080}
heads: 32
kv_heads: 4
head_dim: 128
experts: 128
top_k: 8
expert_ffn: 768
qk_norm: head
mlp_bias: false
recipe: {norm_epsilon: 1e-06, rope_base: 5000000}
