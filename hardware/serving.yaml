# What holds for every serving engine. All but `acceptance` is fitted by `./dev refit`.

acceptance: 0.75              # of a draft token, unless the job says; assumed
routing_evenness: 1.5         # the shape of the gamma distribution of the experts' popularity; large is even
routing_imbalance: 0.6        # how much of the busiest rank's excess shows in the step
exchange_exposed: 1           # the experts' all-to-all in a step, over its time alone
tokenising_us: 2              # the host's time for each token of a prompt

# The experts' kernels for each format of weights, and attention in decoding. Each line ends in its median error on
# the timings of single kernels that it is fitted to. Another architecture takes the constants of the first.
kernels:
  hopper:
    split_kv: {bandwidth: 0.9, rate: 0.8, least_rows: 32, softmax: 100, head: 0.02 us, fixed: 10 us}
