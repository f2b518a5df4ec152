# The constants of every stack that does not set its own; docs/cost-model.md says what each one means.
# Those not marked as assumed are fitted to whole runs by `./dev refit`.

launch_time: 157 us
cast_launches: 0.295
expert_launches: 0.175
routing_launches: 5.16
graph_launch_share: 0.1       # assumed
dispatch_sync: 2.17 ms
step_overhead: 8.08 ms

idle_boost: 0.096
routing_spread: 0.989
ring_growth: 0.0269
gpu_spread: 0.0136
pass_traffic: 2.5             # assumed: between the fitted values of the eager stacks
score_traffic: 1.98
cast_traffic: 1.58
routing_traffic: 2.78
scan_time: 28.5 us             # measured: hardware/measurements/scans.csv
ring_traffic: 1               # assumed
requantise_traffic: 100 B
optimizer_traffic: 1          # assumed
host_optimizer_efficiency: 0.15  # assumed, and low, lest the search favour what no measured run did
loss_traffic: 52.9 B
gather_traffic: 17.7 B

collective_slowdown: 1.21
collective_wait: 28 us
tp_contention: 0.259
cp_contention: 0.25           # assumed
ep_contention: 0.327
pp_contention: 0.156
dp_contention: 0.387
shard_contention: 0.209
offload_contention: 0.3       # assumed to be as for FSDP: no measured run offloads

plain_logit_size: 12 B        # assumed: an FP32 copy, its log-softmax and their gradient
fused_logit_size: 4 B         # assumed: the logits and their gradient
allocator_slack: 0.0173
communicator_memory: 400 MiB  # assumed
memory_error: 0.05

band_always: 0.05
band_experts: 0.1
band_host: 0.3
band_traffic: 0.3
band_scale: 0.02
band_unproven: 0.03
band_assumed: 0.2             # assumed: no measured run rests on such constants
