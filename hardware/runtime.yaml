# The constants of every stack that does not set its own. Those not marked as assumed or measured are fitted to whole
# runs by `./dev refit`. docs/cost-model.md shows where each one enters.

# The host. A launch is one module's call in one pass.
launch_time: 157 us           # the CPU's time for one launch
cast_launches: 0.308          # the launches that quantising adds to a linear layer
expert_launches: 0.19        # the launches that each local expert adds to a grouped GEMM, and to its cast
routing_launches: 4.86        # the launches for top-k, the balancing loss and the token counts
graph_launch_share: 0.1       # what CUDA graphs leave of the host's time; assumed
dispatch_sync: 2.43 ms        # the GPU's wait in each MoE layer while the host reads the experts' token counts
step_overhead: 7.22 ms        # data loading, logging and the gradient norm's round trip, in each step
hook_time: 0 us               # the hooks that gather a module's weights and reduce its gradients, in each pass
hook_time_per_rank: 0 us      # what each rank of the shard group adds to that
tp_launch_time: 0 us          # what TP adds to a launch

# Kernels.
gemm_slowdown: 1              # GEMM time over that of the GPU's tables; for tuning to your own runs
attention_slowdown: 1         # the same for attention, where a stack has an older kernel
idle_boost: 0.15             # the clock that GEMMs gain when memory-bound work leaves power unused
gpu_spread: 0.0117            # the standard deviation of speed between GPUs
routing_spread: 1.48         # the standard deviation of an expert's load over its mean, under natural routing
scan_time: 28.5 us            # one SM's time for each MiB that a recurrent layer's scan moves; measured

# The bytes that memory-bound work moves, over what one kernel for each step would move.
pass_traffic: 2.5             # norms, activations and residuals; assumed to lie between those of the eager stacks
score_traffic: 2.08           # unfused attention's softmax, with its scaling, mask and casts
cast_traffic: 2.03            # quantising, with its search for the largest value
routing_traffic: 5.24         # permuting tokens, with its index kernels and padding
ring_traffic: 1               # merging CP's partial results and reordering its keys; assumed
optimizer_traffic: 1          # the optimizer; assumed

requantise_traffic: 102 B     # the time to quantise one parameter's moments, as the bytes that could move meanwhile
loss_traffic: 54.7 B          # what a plain loss moves for each logit
gather_traffic: 18 B        # what FSDP's copies move for each parameter and micro-batch
host_optimizer_efficiency: 0.15  # the share of host memory bandwidth that an offloaded optimizer reaches; assumed

# Collectives.
collective_slowdown: 1.19     # a collective's time inside a step over its time in a benchmark
network_slowdown: 1           # a further factor outside the NVLink domain, for an older NCCL
collective_wait: 27 us        # the wait for the last rank to arrive
ring_growth: 0.0252           # what each doubling of its nodes adds to a ring, which runs at the pace of its worst link
pp_jitter: 0                  # the share of a task's time lost to the slower neighbour, where pipeline sends block

# The share of overlapped traffic's time that the compute beside it loses.
tp_contention: 0.256          # TP's gathers and scatters
cp_contention: 0.25           # a CP ring; assumed
ep_contention: 0.338          # the experts' exchanges
pp_contention: 0.156          # pipeline sends; near 1 or above where they block
dp_contention: 0.387          # gradient buckets and gathered weights
shard_contention: 0.222       # FSDP's traffic for each block
offload_contention: 0.3       # activations that cross the host link; assumed to be about as for FSDP

# Memory.
plain_logit_size: 12 B        # a plain loss's peak for each logit: an FP32 copy, its log-softmax and their gradient
fused_logit_size: 4 B         # a fused loss's: the logits and their gradient
extra_per_parameter: 0 B      # unsharded bytes beyond a parameter's state
extra_per_activation: 0 B     # bytes for each hidden value of a layer that TP does not split
allocator_slack: 0.017       # reserved over allocated memory, less 1
cached_reduce_buffers: 0      # the buffers of the largest block's gradients that the allocator holds on to
communicator_memory: 400 MiB  # NCCL's buffers for one group; assumed
memory_error: 0.079            # the half-width of `tight`: four left-out readings in five are within it

# What each doubt adds to the error band, fitted to the errors on sources left out.
band_always: 0.0815             # any job
band_experts: 0.147             # a mixture of experts
band_host: 1.51                # the share of the step spent waiting for the host
band_traffic: 0.255             # the share that is exposed traffic
band_scale: 0.0086              # ten doublings of the GPUs
band_unproven: 0.0674           # one thing that no run of the stack had
band_assumed: 0.2             # the share that rests on hardware constants which nothing measured backs; assumed
