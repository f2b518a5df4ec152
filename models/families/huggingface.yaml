# How to read a Hugging Face config.json, for each `model_type`.
# Source: the configuration and modelling classes of transformers 5.27.
#
#   classes   names in `architectures` that mean this family, for a checkpoint with a model_type of its own
#   reads     the config keys that the class reads, with its defaults; it ignores every other key
#   fixed     what the class always does, in the keys of a model file
#   recipe    the keys of a model file's `recipe`, where the config does not speak
#   windows   which layers have the sliding window when there is no `layer_types`:
#             all (the default), late (from max_window_layers on), or early (every other one before it)
#   layers    the rule in src/io/models/hf_layers.cpp that gives the kind of each layer, where they differ
#   refuses   switches that make the model something that meshplan cannot describe

llama:
  classes: [LlamaForCausalLM]
  reads: &llama
    {num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 11008, vocab_size: 32000,
     num_attention_heads: 32, num_key_value_heads: null, head_dim: null, max_position_embeddings: 2048,
     tie_word_embeddings: false, attention_bias: false, mlp_bias: false}

granite:
  reads: *llama
  recipe: {also: multipliers of its embeddings and residuals and logits}

smollm3:
  reads:
    {<<: *llama, num_hidden_layers: 36, hidden_size: 2048, vocab_size: 128256, num_attention_heads: 16,
     num_key_value_heads: 4, max_position_embeddings: 32768, tie_word_embeddings: true}
  refuses: [use_sliding_window]
  recipe: {rope_base: 2000000, also: layers without RoPE}

llama4_text:
  classes: [Llama4ForCausalLM]
  reads:
    {num_hidden_layers: 48, hidden_size: 5120, intermediate_size: 8192, intermediate_size_mlp: 16384,
     vocab_size: 202048, num_attention_heads: 40, num_key_value_heads: 8, head_dim: 128,
     max_position_embeddings: 131072, tie_word_embeddings: false, attention_bias: false,
     num_local_experts: 16, num_experts_per_tok: 1, n_shared_experts: 1, moe_layers: null,
     interleave_moe_layer_step: 1, attention_chunk_size: 8192, no_rope_layers: null,
     no_rope_layer_interval: 4, layer_types: null}
  recipe: {rope_base: 500000, also: chunked attention and layers without RoPE and a sigmoid router}

mistral: &mistral_family
  classes: [MistralForCausalLM]
  reads: &mistral
    {num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 14336, vocab_size: 32000,
     num_attention_heads: 32, num_key_value_heads: 8, head_dim: null, max_position_embeddings: 131072,
     tie_word_embeddings: false, sliding_window: 4096, layer_types: null}

ministral: *mistral_family

mixtral:
  classes: [MixtralForCausalLM]
  reads: {<<: *mistral, sliding_window: null, num_local_experts: 8, num_experts_per_tok: 2}
  recipe: {rope_base: 1000000}

qwen2:
  classes: [Qwen2ForCausalLM]
  reads: &qwen2
    {num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 22016, vocab_size: 151936,
     num_attention_heads: 32, num_key_value_heads: 32, head_dim: null, max_position_embeddings: 32768,
     tie_word_embeddings: false, use_sliding_window: false, sliding_window: 4096, max_window_layers: 28,
     layer_types: null}
  fixed: {qkv_bias: true}
  windows: late

qwen2_moe:
  classes: [Qwen2MoeForCausalLM]
  reads:
    {<<: *qwen2, num_hidden_layers: 24, hidden_size: 2048, intermediate_size: 5632, num_attention_heads: 16,
     num_key_value_heads: 16, qkv_bias: true, num_experts: 60, num_experts_per_tok: 4,
     moe_intermediate_size: 1408, shared_expert_intermediate_size: 5632, decoder_sparse_step: 1,
     mlp_only_layers: null}
  windows: early
  recipe: {router: softmax-first}

qwen3:
  classes: [Qwen3ForCausalLM]
  reads: {<<: *qwen2, head_dim: 128, attention_bias: false}
  fixed: {qk_norm: head}
  windows: late

qwen3_moe:
  classes: [Qwen3MoeForCausalLM]
  reads:
    {<<: *qwen2, num_hidden_layers: 24, hidden_size: 2048, intermediate_size: 6144, num_key_value_heads: 4,
     attention_bias: false, num_experts: 128, num_experts_per_tok: 8, moe_intermediate_size: 768,
     decoder_sparse_step: 1, mlp_only_layers: null}
  fixed: {qk_norm: head}
  recipe: {router: softmax-first}

deepseek_v2:
  classes: [DeepseekV2ForCausalLM]
  reads: &deepseek
    {num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 11008, vocab_size: 102400,
     num_attention_heads: 32, max_position_embeddings: 2048, tie_word_embeddings: false,
     attention_bias: false, q_lora_rank: 1536, kv_lora_rank: 512, qk_nope_head_dim: 128,
     qk_rope_head_dim: 64, v_head_dim: 128, n_routed_experts: 64, num_experts_per_tok: null,
     moe_intermediate_size: 1407, n_shared_experts: 2, first_k_dense_replace: 0, moe_layer_freq: 1,
     n_group: null, topk_group: null}
  refuses: [mlp_bias]
  recipe: {router: softmax-first}

deepseek_v3:
  classes: [DeepseekV3ForCausalLM]
  reads: &deepseek_v3
    {<<: *deepseek, num_hidden_layers: 61, hidden_size: 7168, intermediate_size: 18432, vocab_size: 129280,
     num_attention_heads: 128, max_position_embeddings: 4096, n_routed_experts: 256, num_experts_per_tok: 8,
     moe_intermediate_size: 2048, n_shared_experts: 1, first_k_dense_replace: 3, n_group: 8, topk_group: 4,
     num_nextn_predict_layers: null}
  recipe: {router: sigmoid, router_scale: 2.5}

glm4_moe:
  classes: [Glm4MoeForCausalLM]
  reads:
    {num_hidden_layers: 46, hidden_size: 4096, intermediate_size: 10944, vocab_size: 151552,
     num_attention_heads: 96, num_key_value_heads: 8, head_dim: null, max_position_embeddings: 131072,
     tie_word_embeddings: false, attention_bias: false, use_qk_norm: false, n_routed_experts: 128,
     num_experts_per_tok: 8, moe_intermediate_size: 1408, n_shared_experts: 1, first_k_dense_replace: 1,
     n_group: 1, topk_group: 1,
     num_nextn_predict_layers: null}
  fixed: {output_bias: false}
  recipe: {router: sigmoid, rope_share: 0.5}

gpt_oss:
  classes: [GptOssForCausalLM]
  reads:
    {num_hidden_layers: 36, hidden_size: 2880, intermediate_size: 2880, vocab_size: 201088,
     num_attention_heads: 64, num_key_value_heads: 8, head_dim: 64, max_position_embeddings: 131072,
     tie_word_embeddings: false, attention_bias: true, num_local_experts: 128, num_experts_per_tok: 4,
     sliding_window: 128, sliding_window_pattern: 2, layer_types: null}
  fixed: {mlp_bias: true, attention_sinks: true}
  recipe: {rope_base: 150000, activation: clamped-swiglu}

gemma:
  classes: [GemmaForCausalLM]
  reads: &gemma
    {num_hidden_layers: 28, hidden_size: 3072, intermediate_size: 24576, vocab_size: 256000,
     num_attention_heads: 16, num_key_value_heads: 16, head_dim: 256, max_position_embeddings: 8192,
     tie_word_embeddings: true, attention_bias: false}
  refuses: [use_bidirectional_attention]
  recipe: {norm_epsilon: 1e-6, activation: gelu, also: scaled embeddings}

gemma2:
  classes: [Gemma2ForCausalLM]
  reads: &gemma2
    {<<: *gemma, num_hidden_layers: 26, hidden_size: 2304, intermediate_size: 9216, num_attention_heads: 8,
     num_key_value_heads: 4, sliding_window: 4096, sliding_window_pattern: 2, layer_types: null}
  fixed: {norms_per_layer: 4}
  refuses: [use_bidirectional_attention]
  recipe: {norm_epsilon: 1e-6, activation: gelu, also: scaled embeddings and capped logits}

gemma3_text:
  classes: [Gemma3ForCausalLM]
  reads: {<<: *gemma2, vocab_size: 262208, max_position_embeddings: 131072, sliding_window_pattern: 6}
  fixed: {norms_per_layer: 4, qk_norm: head}
  refuses: [use_bidirectional_attention]
  recipe: {norm_epsilon: 1e-6, activation: gelu, rope_base: 1000000,
           also: scaled embeddings and another RoPE in its windowed layers}

phi3:
  classes: [Phi3ForCausalLM]
  reads:
    {num_hidden_layers: 32, hidden_size: 3072, intermediate_size: 8192, vocab_size: 32064,
     num_attention_heads: 32, num_key_value_heads: null, head_dim: null, max_position_embeddings: 4096,
     tie_word_embeddings: false, sliding_window: null}

gpt2:
  classes: [GPT2LMHeadModel]
  reads: {n_layer: 12, n_embd: 768, n_inner: null, vocab_size: 50257, n_head: 12, n_positions: 1024,
          tie_word_embeddings: true}
  fixed: {gated: false, norm: layernorm, position: learned, bias: true}
  refuses: [add_cross_attention]

gpt_neox:
  classes: [GPTNeoXForCausalLM]
  reads:
    {num_hidden_layers: 44, hidden_size: 6144, intermediate_size: 24576, vocab_size: 50432,
     num_attention_heads: 64, max_position_embeddings: 2048, tie_word_embeddings: false, attention_bias: true}
  fixed: {gated: false, norm: layernorm, mlp_bias: true}
  recipe: {rope_share: 0.25, also: attention and MLP side by side}

nemotron:
  classes: [NemotronForCausalLM]
  reads:
    {<<: *llama, hidden_size: 6144, intermediate_size: 24576, vocab_size: 256000, num_attention_heads: 48,
     max_position_embeddings: 4096}
  fixed: {gated: false, norm: layernorm}
  recipe: {activation: relu2, rope_share: 0.5}

olmo2:
  classes: [Olmo2ForCausalLM]
  reads: &olmo2 {<<: *llama, vocab_size: 50304}
  fixed: {qk_norm: full, mlp_bias: false}
  recipe: {also: norms after attention and MLP}

olmo3:
  reads: {<<: *olmo2, sliding_window: 4096, sliding_window_pattern: 4, layer_types: null}
  fixed: {qk_norm: full, mlp_bias: false}
  recipe: {rope_base: 500000, also: norms after attention and MLP}

olmoe:
  reads:
    {<<: *olmo2, num_hidden_layers: 16, hidden_size: 2048, intermediate_size: 2048, num_attention_heads: 16,
     max_position_embeddings: 4096, num_experts: 64, num_experts_per_tok: 8}
  fixed: {qk_norm: full, mlp_bias: false}
  recipe: {router: softmax-first}

qwen2_5_vl_text:
  reads: {<<: *qwen2, num_key_value_heads: 8, max_window_layers: 80}
  fixed: {qkv_bias: true}
  windows: late

qwen3_vl_text:
  reads: {<<: *llama, intermediate_size: 22016, vocab_size: 151936, num_key_value_heads: 32, head_dim: 128,
          max_position_embeddings: 128000}
  fixed: {qk_norm: head, mlp_bias: false}

qwen3_vl_moe_text:
  reads:
    {<<: *llama, num_hidden_layers: 24, hidden_size: 2048, intermediate_size: 5632, vocab_size: 151936,
     num_attention_heads: 16, num_key_value_heads: 16, max_position_embeddings: 128000, num_experts: 60,
     num_experts_per_tok: 4, moe_intermediate_size: 1408, decoder_sparse_step: 1, mlp_only_layers: null}
  fixed: {qk_norm: head, mlp_bias: false}

qwen3_5_text:
  reads: &qwen3_5
    {num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 12288, vocab_size: 248320, num_attention_heads: 16,
     num_key_value_heads: 4, head_dim: 256, max_position_embeddings: 32768, tie_word_embeddings: false,
     attention_bias: false, layer_types: null, full_attention_interval: 4, linear_conv_kernel_dim: 4,
     linear_key_head_dim: 128, linear_value_head_dim: 128, linear_num_key_heads: 16, linear_num_value_heads: 32,
     mtp_num_hidden_layers: null}
  fixed: {qk_norm: head}
  layers: delta_net
  recipe: {rope_share: 0.25}

qwen3_5_moe_text:
  reads: &qwen3_5_moe
    {<<: *qwen3_5, num_hidden_layers: 40, hidden_size: 2048, num_key_value_heads: 2, num_experts: 256,
     num_experts_per_tok: 8, moe_intermediate_size: 512, shared_expert_intermediate_size: 512}
  fixed: {qk_norm: head}
  layers: delta_net
  recipe: {rope_share: 0.25}

qwen3_next:
  classes: [Qwen3NextForCausalLM]
  reads: {<<: *qwen3_5_moe, intermediate_size: 5632, num_experts: 512, num_experts_per_tok: 10, decoder_sparse_step: 1,
          mlp_only_layers: null}
  fixed: {qk_norm: head}
  layers: delta_net
  recipe: {rope_share: 0.25}

nemotron_h:
  classes: [NemotronHForCausalLM]
  reads:
    {hidden_size: 4096, intermediate_size: 21504, vocab_size: 131072, num_attention_heads: 32, num_key_value_heads: 8,
     head_dim: 128, max_position_embeddings: 4096, mlp_bias: false,
     layers_block_type: null, hybrid_override_pattern: null, mamba_num_heads: 128, mamba_head_dim: 64, n_groups: 8,
     ssm_state_size: 128, conv_kernel: 4, chunk_size: 128, use_conv_bias: true, use_bias: false, n_routed_experts: 8,
     num_experts_per_tok: 2, moe_intermediate_size: 7688, moe_shared_expert_intermediate_size: 7688,
     moe_latent_size: null, n_group: 1, topk_group: 1, num_nextn_predict_layers: null}
  fixed: {gated: false, position: none, mtp_shares_layer: true}
  layers: nemotron
  recipe: {activation: relu2, router: sigmoid}

minimax_m2:
  classes: [MiniMaxM2ForCausalLM]
  reads: {<<: *mistral, head_dim: 128, sliding_window: null, num_local_experts: 256, num_experts_per_tok: 8}
  fixed: {qk_norm: full}
  recipe: {router: sigmoid, rope_share: 0.5}

mimo_v2_flash:
  reads:
    {<<: *llama, num_key_value_heads: 4, head_dim: 192, v_head_dim: 128, n_routed_experts: 256, num_experts_per_tok: 8,
     moe_intermediate_size: 2048, first_k_dense_replace: 1, mlp_layer_types: null, moe_layer_freq: 1, n_group: 1, topk_group: 1,
     sliding_window: 128, sliding_window_pattern: 6, layer_types: null, hybrid_layer_pattern: null,
     swa_num_key_value_heads: null}
  fixed: {output_bias: false, mlp_bias: false}
  layers: mimo
  recipe: {router: sigmoid}

glm4_moe_lite:
  reads: {<<: *deepseek_v3, q_lora_rank: 768, qk_nope_head_dim: 192, v_head_dim: 256, n_routed_experts: 64,
          num_experts_per_tok: 4, moe_intermediate_size: 1536, first_k_dense_replace: 1, n_group: 1, topk_group: 1,
          mlp_layer_types: null}
  recipe: {router: sigmoid}

deepseek_v32:
  classes: [DeepseekV32ForCausalLM]
  reads: &deepseek_v32
    {<<: *deepseek_v3, mlp_layer_types: null, index_n_heads: 64, index_head_dim: 128, index_topk: 2048}
  layers: indexed
  recipe: {router: sigmoid, router_scale: 2.5}

glm_moe_dsa:
  classes: [GlmMoeDsaForCausalLM]
  reads:
    {<<: *deepseek_v32, q_lora_rank: 2048, qk_nope_head_dim: 192, v_head_dim: 256, n_group: 1, topk_group: 1,
     index_n_heads: 32, indexer_types: null, index_topk_pattern: null, index_topk_freq: 1, index_skip_topk_offset: 2}
  layers: indexed
  recipe: {router: sigmoid, router_scale: 2.5}

deepseek_v4:
  classes: [DeepseekV4ForCausalLM]
  reads:
    {num_hidden_layers: 43, hidden_size: 4096, vocab_size: 129280, num_attention_heads: 64, num_key_value_heads: 1,
     head_dim: 512, max_position_embeddings: 1048576, tie_word_embeddings: false, n_routed_experts: 256,
     num_experts_per_tok: 6, moe_intermediate_size: 2048, n_shared_experts: 1, num_nextn_predict_layers: 1,
     q_lora_rank: 1024, o_groups: 8, o_lora_rank: 1024, sliding_window: 128, index_n_heads: 64, index_head_dim: 128,
     index_topk: 512, hc_mult: 4, layer_types: null, compress_ratios: null, compress_rates: null,
     compress_rate_csa: 4, compress_rate_hca: 128}
  layers: compressed
  refuses: [mlp_bias, attention_bias]
  recipe: {also: a square-root router and clamped activations and hashed routing in its first layers}

gemma4_text:
  classes: [Gemma4ForCausalLM]
  reads:
    {<<: *gemma2, num_hidden_layers: 30, vocab_size: 262144, max_position_embeddings: 131072, sliding_window: 512,
     sliding_window_pattern: 6, global_head_dim: 512, num_global_key_value_heads: null, per_layer_config: null,
     attention_k_eq_v: false, num_kv_shared_layers: 0, use_double_wide_mlp: false, hidden_size_per_layer_input: 256,
     vocab_size_per_layer_input: 262144, enable_moe_block: false, num_experts: null, top_k_experts: null,
     moe_intermediate_size: null}
  fixed: {norms_per_layer: 4, qk_norm: head}
  layers: gemma4
  recipe: {norm_epsilon: 1e-6, activation: gelu, also: scaled embeddings and capped logits and two kinds of RoPE}
