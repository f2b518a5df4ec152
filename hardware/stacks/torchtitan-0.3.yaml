name: torchtitan-0.3
title: torchtitan 0.3 (FSDP2, compiled)
extends: torchtitan
release: 0.3.0

rules:
  cp_comm: [allgather]
  combinations:
    - {when: tp_overlap, needs: sequence_parallel}
    - {when: pp, excludes: [tied_embeddings, mtp]}
    - {when: schedule 1f1b, excludes: short_pipeline}
    - {when: ep, excludes: cuda_graphs, because: the dispatcher waits for the host}
    - {when: offload optimizer, excludes: [cuda_graphs, optimizer_precision bf16], because: the host takes the step}
    - {when: [experts, architecture volta/ampere], excludes: cuda_graphs, because: grouped GEMMs wait for the host}
    - {when: dispatcher deepep, needs: ep}
    - {when: dispatcher deepep, excludes: [precision fp8, precision mxfp8]}
    - {when: sharding none, excludes: [cp, ep, offload optimizer]}
    - {when: [cp, cp_comm allgather], needs: whole_attention_blocks, because: FlexAttention is split by blocks}
    - {when: pp, excludes: cuda_graphs}
    - {when: mtp, excludes: [cp, loss chunked]}

runtime:
  reduces_replicas_each_pass: true
