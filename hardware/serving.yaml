# What holds for every serving engine. The numbers but `acceptance` are fitted by `./dev refit`.

acceptance: 0.75              # of a draft token, unless the job says; assumed
routing_evenness: 1.12         # the shape of the gamma distribution of the experts' popularity; large is even
routing_imbalance: 1.16        # how much of the busiest rank's excess shows in the step
exchange_exposed: 1.88           # the experts' all-to-all in a step, over its time alone
tokenising_us: 1.63              # the host's time for each token of a prompt

# The format that a model was released in, where that is not 16 bits. It is the default `precision`.
checkpoints:
  fp8-block: [deepseek-v3, deepseek-v3.2, kimi-k2, minimax-m2.5]
  mxfp4: [gpt-oss-20b, gpt-oss-120b]

# The experts' kernels for each format of weights, and attention in decoding. Each line ends in its median error on
# the timings of single kernels that it is fitted to. Another architecture takes the constants of the first.
kernels:
  hopper:
    bf16: {bandwidth: 0.9, rate: 0.89, padding: 32, traffic: 3.3, fixed: 15 us}  # 4% on 56
    fp8: {bandwidth: 0.88, rate: 1, padding: 37, traffic: 3.4, fixed: 15 us}  # 5% on 98
    fp8-block: {bandwidth: 0.88, rate: 0.76, padding: 33, traffic: 8.5, fixed: 13 us}  # 5% on 140
    split_kv: {bandwidth: 0.92, rate: 0.5, least_rows: 64, softmax: 64, head: 0.012 us, fixed: 14 us}  # 15% on 2148
    widening: {bandwidth: 0.84, rate: 0.24, padding: 19, traffic: 2.9, fixed: 39 us}  # 13% on 35
  blackwell:
    bf16: {bandwidth: 0.85, rate: 0.85, padding: 29, traffic: 4.3, fixed: 15 us}  # 7% on 28
    fp8: {bandwidth: 0.86, rate: 1, padding: 32, traffic: 4.8, fixed: 15 us}  # 6% on 49
    fp8-block: {bandwidth: 0.73, rate: 0.79, padding: 31, traffic: 4, fixed: 15 us}  # 8% on 70
    mxfp4: {bandwidth: 0.85, rate: 0.49, padding: 47, traffic: 2.5, fixed: 10 us}  # 11% on 21
    nvfp4: {bandwidth: 1, rate: 0.58, padding: 32, traffic: 1.2, fixed: 10 us}  # 28% on 77
    split_kv: {bandwidth: 0.85, rate: 0.64, least_rows: 67, softmax: 47, head: 0.00047 us, fixed: 11 us}  # 11% on 1074
    widening: {bandwidth: 0.85, rate: 0.2, padding: 78, traffic: 2.5, fixed: 22 us}  # 6% on 21
