# How `plan diagnose` reads the flags and configs of training tools. Each is put into one of two vocabularies: the
# arguments of the Hugging Face Trainer with TRL's, or those of Megatron. A nested key is spelt with dots, and `*.`
# stands for any sections before a name. The first tool of which a sign is found is the one.
#
#   command     words of the command line that tell it
#   signs       keys that tell it
#   keys        `a: b` renames; `a: b=v` gives b the value v if a is on; `a=u: b=v` does so if a is u
#   defaults    what it does where it is not told
#   unmodelled  starts of keys that matter and are not modelled, with the effect
#   harmless    parts of the names of keys that bear on neither time nor memory
#   unreadable  for a tool that is only recognised: the way forward
#
# The entry named as a vocabulary applies to every tool of that vocabulary, after the tool's own.

swift-megatron:
  title: ms-swift's Megatron trainer
  source: https://github.com/modelscope/ms-swift (swift/megatron/arguments/megatron_args.py)
  vocabulary: megatron
  command: [megatron sft, megatron pt, megatron rlhf]
  keys: {model: model_name_or_path, max_length: seq_length, train_type: tuner_type, tuner_type=lora: use_peft=true,
         lora_rank: lora_r, target_modules: lora_target_modules, torch_dtype=float16: fp16=true bf16=false}
  defaults: {bf16: true, use_distributed_optimizer: true, global_batch_size: 16, hidden_dropout: 0, attention_dropout: 0,
             recompute_granularity: selective, moe_token_dispatcher_type: alltoall, moe_grouped_gemm: true,
             expert_tensor_parallel_size: 1, create_attention_mask_in_dataloader: false, lora_r: 8,
             cross_entropy_loss_fusion: true, attention_backend: flash}
  harmless: epochs packing padding_free num_proc no_save safetensors model_author model_name tuner_type lora_alpha output

slime:
  title: slime
  source: https://github.com/THUDM/slime (slime/backends/megatron_utils/arguments.py)
  vocabulary: megatron
  signs: [actor_num_nodes, actor_num_gpus_per_node, rollout_batch_size]
  keys: {actor_num_nodes: num_nodes, actor_num_gpus_per_node: gpus_per_node, max_tokens_per_gpu: seq_length,
         fp16: fp16=true bf16=false}
  defaults: {bf16: true, use_distributed_optimizer: true, seq_length: 4096, create_attention_mask_in_dataloader: false}
  unmodelled: {rollout_batch_size: "only the actor's training step is estimated, and no rollout",
               colocate: the inference engine shares these GPUs and their memory,
               use_dynamic_batch_size: "a micro-batch is estimated as one sequence of --max-tokens-per-gpu"}
  harmless: rollout sglang rm_ kl_ eps_ advantage entropy prompt _key chat_template n_samples hf_checkpoint

megatron-deepspeed:
  title: Megatron-DeepSpeed
  source: https://github.com/deepspeedai/Megatron-DeepSpeed (megatron/arguments.py)
  vocabulary: megatron
  signs: [deepspeed+num_layers+micro_batch_size, zero_stage+num_layers+micro_batch_size]
  splits_any_way: true
  keys: {pad_vocab_size_to: vocab_size, use_flash_attn_v2: use_flash_attn, use_flash_attn_v1: use_flash_attn,
         use_flash_attn_triton: use_flash_attn, deepspeed_activation_checkpointing: checkpoint_activations=true,
         ds_sequence_parallel_size: context_parallel_size, moe_expert_parallel_size: expert_model_parallel_size,
         topk: moe_router_topk, cpu_optimizer: optimizer_cpu_offload}
  defaults: {transformer_impl: local}
  harmless: pp_partition_method no_pipeline_parallel deepspeed_config

nanotron:
  title: nanotron
  source: https://github.com/huggingface/nanotron (src/nanotron/config/)
  vocabulary: megatron
  stack: nanotron
  signs: [tokens.batch_accumulation_per_replica]
  splits_any_way: true
  keys:
    {"*.num_hidden_layers": num_layers, "*.hidden_size": hidden_size, "*.intermediate_size": ffn_hidden_size,
     "*.num_attention_heads": num_attention_heads, "*.num_key_value_heads": num_key_value_heads,
     "*.vocab_size": vocab_size, "*.max_position_embeddings": max_position_embeddings,
     "*.tie_word_embeddings=true": untie_embeddings_and_output_weights=false,
     model.dtype=float16: fp16=true bf16=false, tokens.sequence_length: seq_length,
     tokens.micro_batch_size: micro_batch_size, tokens.batch_accumulation_per_replica: gradient_accumulation_steps,
     parallelism.dp: data_parallel_size, parallelism.tp: tensor_model_parallel_size,
     parallelism.pp: pipeline_model_parallel_size, parallelism.context_parallel_size: context_parallel_size,
     parallelism.expert_parallel_size: expert_model_parallel_size,
     parallelism.tp_mode=reduce_scatter: sequence_parallel=true,
     parallelism.recompute_layer: checkpoint_activations, optimizer.zero_stage: zero_stage,
     optimizer.accumulate_grad_in_fp32=false: grad_reduce_in_bf16=true}
  defaults: {bf16: true, swiglu: true, normalization: rmsnorm, add_bias_linear: false, position_embedding_type: rope,
             untie_embeddings_and_output_weights: true, hidden_dropout: 0, attention_dropout: 0, attention_backend: flash,
             create_attention_mask_in_dataloader: false}
  unmodelled: {parallelism.tp_recompute_allgather: expect less memory and more TP traffic than is estimated}
  harmless: general. checkpoints. optimizer. tokens. _eps rope hidden_act is_ use_cache pretraining_tp pp_engine tp_mode
            tp_linear_async ddp_bucket model.dtype tie_word make_vocab lighteval s3_upload

neox:
  title: GPT-NeoX
  source: https://github.com/EleutherAI/gpt-neox (megatron/neox_arguments/)
  vocabulary: megatron
  signs: [pipe_parallel_size, train_micro_batch_size_per_gpu+num_layers]
  splits_any_way: true
  keys:
    {model_parallel_size: tensor_model_parallel_size, pipe_parallel_size=0: pipeline_model_parallel_size=1,
     pipe_parallel_size: pipeline_model_parallel_size, train_micro_batch_size_per_gpu: micro_batch_size,
     train_batch_size: global_batch_size, gas: gradient_accumulation_steps, num_kv_heads: num_key_value_heads,
     intermediate_size: ffn_hidden_size, activation=swiglu: swiglu=true, norm=rmsnorm: normalization=rmsnorm,
     pos_emb=rotary: position_embedding_type=rope, pos_emb=alibi: position_embedding_type=none,
     no_weight_tying: untie_embeddings_and_output_weights, use_bias_in_mlp: add_bias_linear,
     zero_optimization.stage: zero_stage, zero_optimization.overlap_comm: overlap_grad_reduce, fp16.enabled: fp16,
     bf16.enabled: bf16, precision=bfloat16: bf16=true, precision=fp16: fp16=true, attention_config: use_flash_attn=true,
     global_num_gpus: world_size, num_gpus: gpus_per_node}
  defaults: {transformer_impl: local, hidden_dropout: 0, attention_dropout: 0, create_attention_mask_in_dataloader: false}
  harmless: optimizer. zero_optimization. fp16. bf16. warmup print wall_clock pos_emb activation norm precision _fusion
            output_layer hostfile launcher gpt_j

nemo:
  title: NeMo
  source: https://github.com/NVIDIA-NeMo/NeMo (examples/nlp/language_modeling/conf/), and Megatron-Bridge's run_config.yaml
  vocabulary: megatron
  signs: ["*.tensor_model_parallel_size", "*.global_batch_size+*.num_layers"]
  drops_sections: true  # its names are mostly Megatron's own
  keys:
    {trainer.devices: gpus_per_node, trainer.precision=bf16: bf16=true, trainer.precision=bf16-mixed: bf16=true,
     trainer.precision=16: fp16=true, trainer.precision=16-mixed: fp16=true,
     "*.activation=fast-swiglu": swiglu=true, "*.activation=swiglu": swiglu=true, "*.activation=fast-geglu": swiglu=true,
     "*.gated_linear_unit": swiglu, model.bias: add_bias_linear, "*.num_query_groups": num_key_value_heads,
     "*.share_embeddings_and_output_weights=false": untie_embeddings_and_output_weights=true,
     "*.activations_checkpoint_granularity": recompute_granularity, "*.activations_checkpoint_method": recompute_method,
     "*.activations_checkpoint_num_layers": recompute_num_layers, "*.ub_tp_comm_overlap": tp_comm_overlap,
     "*.optim.name=distributed_fused_adam": use_distributed_optimizer=true,
     "*.optim.name=mcore_distributed_optim": use_distributed_optimizer=true,
     "*.overlap_grad_sync": overlap_grad_reduce, "*.overlap_param_sync": overlap_param_gather,
     "*.grad_sync_dtype=bf16": grad_reduce_in_bf16=true, "*.grad_reduce_in_fp32=false": grad_reduce_in_bf16=true,
     "*.fp8_hybrid": fp8_format_name, "*.fp8_e4m3": fp8_format_name, "*.num_moe_experts": num_experts,
     "*.override_vocab_size": vocab_size, "*.max_seq_length": seq_length, "*.tokenizer.type": tokenizer_name,
     "*.peft_scheme=lora": use_peft=true, "*.adapter_dim": lora_r, "*.fsdp": use_torch_fsdp2}
  defaults: {create_attention_mask_in_dataloader: false, moe_token_dispatcher_type: alltoall}
  harmless: exp_manager run. trainer. optim. nsys _target_ name precision activation share_embeddings _fusion mcore_gpt
            transformer_engine megatron_amp pre_process post_process persist_layer cluster peft_scheme accelerator

axolotl:
  title: Axolotl
  source: https://github.com/axolotl-ai-cloud/axolotl (src/axolotl/utils/schemas/)
  vocabulary: trainer
  command: [axolotl train, axolotl.cli.train]
  signs: [base_model]
  keys:
    {base_model: model_name_or_path, sequence_len: max_length, micro_batch_size: per_device_train_batch_size,
     optimizer: optim, adapter=lora: use_peft=true, adapter=qlora: use_peft=true load_in_4bit=true,
     lora_target_linear: lora_target_modules=all-linear, sample_packing: packing, bfloat16: bf16, float16: fp16,
     flash_attention: attn_implementation=flash_attention_2, sdp_attention: attn_implementation=sdpa,
     xformers_attention: attn_implementation=flash_attention_2, eager_attention: attn_implementation=eager,
     liger_glu_activation: use_liger_kernel, liger_swiglu: use_liger_kernel,
     liger_fused_linear_cross_entropy: chunked_loss, cut_cross_entropy: chunked_loss,
     plugins=axolotl.integrations.cut_cross_entropy.cutcrossentropyplugin: chunked_loss=true,
     context_parallel_size: sequence_parallel_size, sequence_parallel_degree: sequence_parallel_size,
     float32: dtype=float32 bf16=false, fp16: bf16=false fp16=true}
  defaults: {max_length: 512, per_device_train_batch_size: 1, bf16: true, dtype: auto}
  unmodelled: {rl: "it also runs a reference model or two answers a prompt, which are not estimated",
               tiled_mlp: expect less memory than is estimated, lora_mlp_kernel: expect less time and memory,
               lora_qkv_kernel: expect less time and memory, lora_o_kernel: expect less time and memory,
               chunked_cross_entropy: expect less memory than is estimated}
  harmless: adapter plugins liger_ strict val_set pad_to_sequence_len special_tokens train_on_inputs model_type
            fan_in_fan_out fsdp_version early_stopping watchdog flash_attn_ sample_packing group_by_length

llama-factory:
  title: LLaMA-Factory
  source: https://github.com/hiyouga/LLaMA-Factory (src/llamafactory/hparams/)
  vocabulary: trainer
  command: [llamafactory-cli train, lmf train]
  signs: [finetuning_type, cutoff_len+template]
  keys:
    {finetuning_type=full: use_peft=false, lora_target: lora_target_modules, additional_target: lora_modules_to_save,
     enable_liger_kernel: use_liger_kernel, flash_attn=fa2: attn_implementation=flash_attention_2,
     flash_attn=disabled: attn_implementation=eager, disable_gradient_checkpointing: gradient_checkpointing=false,
     pure_bf16: bf16=true dtype=bfloat16, neat_packing: packing, quantization_bit: quant_bits,
     finetuning_type=freeze: use_peft=false freeze_layers=true, stage=dpo: rl=true, stage=kto: rl=true,
     stage=ppo: rl=true, stage=rm: rl=true}
  defaults: {use_peft: true, lora_r: 8, lora_target_modules: all-linear, max_length: 2048, gradient_checkpointing: true}
  harmless: finetuning_type stage flash_attn max_samples val_size plot_loss overwrite quantization_method pref_

swift:
  title: ms-swift
  source: https://github.com/modelscope/ms-swift (swift/arguments/)
  vocabulary: trainer
  command: [swift sft, swift pt, swift rlhf]
  signs: [train_type, tuner_type]
  keys: {model: model_name_or_path, train_type: tuner_type, tuner_type=full: use_peft=false, attn_impl: attn_implementation,
         rlhf_type: rl=true}
  defaults: {use_peft: true, lora_r: 8, lora_target_modules: all-linear, lora_dropout: 0.05, gradient_checkpointing: true,
             per_device_train_batch_size: 1, bf16: true, dtype: auto}
  harmless: tuner_type system model_author model_name

trl:
  title: TRL
  source: https://github.com/huggingface/trl (trainer/sft_config.py, trainer/model_config.py)
  vocabulary: trainer
  command: [trl sft, trl.scripts.sft, trl/scripts/sft.py]
  defaults: {max_length: 1024, bf16: true, gradient_checkpointing: true, dtype: float32, lora_dropout: 0.05}

trainer:
  title: the Hugging Face Trainer
  source: https://github.com/huggingface/transformers (training_args.py); huggingface/accelerate (commands/launch.py)
  vocabulary: trainer
  signs: [per_device_train_batch_size, model_name_or_path, distributed_type, use_fsdp, use_deepspeed]
  keys:
    {model_max_length: max_length, max_seq_length: max_length, max_seq_len: max_length, cutoff_len: max_length,
     block_size: max_length, seq_length: max_length, seq_len: max_length, max_len: max_length,
     model_name: model_name_or_path, model_path: model_name_or_path, model_id: model_name_or_path,
     pretrain: model_name_or_path, torch_dtype: dtype, activation_checkpointing: gradient_checkpointing,
     use_flash_attn: attn_implementation=flash_attention_2, use_flash_attention_2: attn_implementation=flash_attention_2,
     use_liger: use_liger_kernel, loss_type=chunked_nll: chunked_loss=true,
     use_lora: use_peft, lora_enable: use_peft, use_peft_lora: use_peft, lora: use_peft, lora_rank: lora_r,
     target_modules: lora_target_modules, modules_to_save: lora_modules_to_save,
     q_lora: use_peft=true load_in_4bit=true, use_qlora: use_peft=true load_in_4bit=true,
     use_4bit_quantization: load_in_4bit, bits: quant_bits, quant_bits=4: load_in_4bit=true,
     quant_bits=8: load_in_8bit=true,
     mixed_precision=bf16: bf16=true, mixed_precision=fp16: fp16=true, dynamo_backend: torch_compile,
     "*.dynamo_backend": torch_compile, num_machines: num_nodes,
     distributed_type=fsdp: fsdp=true, use_fsdp: fsdp, "*.fsdp_sharding_strategy": fsdp_sharding_strategy,
     fsdp_config.sharding_strategy: fsdp_sharding_strategy,
     "*.fsdp_reshard_after_forward": fsdp_reshard_after_forward, "*.reshard_after_forward": fsdp_reshard_after_forward,
     "*.fsdp_offload_params": fsdp_offload_params, "*.offload_params": fsdp_offload_params,
     fsdp_config.cpu_offload: fsdp_offload_params, "*.fsdp_activation_checkpointing": fsdp_activation_checkpointing,
     fsdp_config.activation_checkpointing: fsdp_activation_checkpointing,
     fsdp_activation_checkpointing: gradient_checkpointing=true,
     "*.deepspeed_config_file": deepspeed, deepspeed_config_file: deepspeed, "*.zero_stage": zero_stage,
     zero_stage: zero_optimization.stage, deepspeed_config.gradient_accumulation_steps: gradient_accumulation_steps,
     "*.offload_optimizer_device": offload_optimizer_device, "*.offload_param_device": offload_param_device,
     offload_optimizer_device: zero_optimization.offload_optimizer.device,
     offload_param_device: zero_optimization.offload_param.device}
  unmodelled:
    {rl: "it also runs a reference model or two answers a prompt, which are not estimated",
     freeze: frozen weights need less time and memory than is estimated,
     unfrozen_parameters: frozen weights need less time and memory than is estimated,
     use_dora: DoRA takes more time and memory than LoRA, peft_use_dora: DoRA takes more time and memory than LoRA,
     activation_offloading: expect less memory and more time than is estimated,
     padding_free: short samples cost less than is estimated, auto_find_batch_size: the micro-batch may be lowered,
     use_unsloth: expect less time and memory than is estimated, use_galore: Adam's whole state is estimated,
     tensor_parallel_size: the Trainer is estimated without TP, load_in_8bit: 8-bit GEMMs are slower than is estimated}
  harmless: lr_ learning_rate warmup weight_decay adam_ grad_norm epochs max_steps seed log save eval output_dir hub report_to
            wandb run_name data template token num_proc workers resume trust_remote revision cache do_ ddp_ timeout lora_alpha
            tqdm metric best_model remove_unused label bnb_4bit nested_quant checkpointing_kwargs fsdp_config. fsdp_auto_wrap
            fsdp_transformer fsdp_state fsdp_cpu_ram fsdp_sync fsdp_use_orig fsdp_backward fsdp_forward fsdp_version zero3_
            deepspeed_multinode use_deepspeed distributed_type mixed_precision compute_environment machine_rank main_ rdzv
            same_network tpu_ use_cpu downcast debug gpu_ids cpu_affinity multi_gpu local_rank config loss_type quant_bits
            packing_strategy overwrite neftune _only_loss shuffle

torchtune:
  title: torchtune
  signs: [model._component_]
  unreadable: give its settings to `plan estimate --stack hf-trainer`
llm-foundry:
  title: LLM Foundry
  signs: [device_train_microbatch_size]
  unreadable: give its settings to `plan estimate --stack fsdp-eager`
kubernetes:
  title: Kubernetes
  signs: [apiversion+kind]
  unreadable: diagnose the script or the config that its container runs
skypilot:
  title: SkyPilot
  signs: [resources.accelerators]
  unreadable: save its `run` section as a script, and diagnose that
meshplan:
  title: meshplan
  signs: [model+gpus]
  unreadable: it is a plan, for `plan estimate --plan` or `plan check`
