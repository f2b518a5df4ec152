# How to read a Hugging Face config whose `model_type` is in no family. It is taken for a Llama with these keys, and
# is refused if it has a key that is on neither list.

# Keys that mean the same in every known family.
understood:
  [num_hidden_layers, hidden_size, intermediate_size, vocab_size, num_attention_heads, num_key_value_heads, head_dim,
   max_position_embeddings, tie_word_embeddings, attention_bias, qkv_bias, mlp_bias, use_qk_norm, sliding_window,
   use_sliding_window, layer_types, q_lora_rank, kv_lora_rank, qk_nope_head_dim, qk_rope_head_dim, v_head_dim,
   num_experts, num_local_experts, n_routed_experts, num_experts_per_tok, moe_intermediate_size, n_shared_experts,
   shared_expert_intermediate_size, first_k_dense_replace, moe_layer_freq, decoder_sparse_step, mlp_only_layers,
   mlp_layer_types, n_group, topk_group, num_nextn_predict_layers, max_window_layers]

# Keys that do not bear on the shape. A `*` stands for the rest of a name.
harmless:
  ["_*", "*_token_id", "*_token_ids", "*_eps", "*_epsilon", "*_dropout", "*_pdrop", "rope_*", "output_*", "router_*",
   "*_multiplier", "*_softcapping", architectures, auto_map, aux_loss_alpha, dtype, ep_size, id2label, initializer_range,
   label2id, model_type, norm_topk_prob, original_max_position_embeddings, partial_rotary_factor, pretraining_tp,
   quantization_config, return_dict, routed_scaling_factor, scoring_func, seq_aux, tokenizer_class, topk_method,
   torch_dtype, transformers_version, use_cache]
