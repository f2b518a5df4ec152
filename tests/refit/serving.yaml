# What `./dev refit` believes of serving before it looks at the measured runs.

# Each engine starts from these, and may move by about half; its times by more.
engine:
  kernel_time: 1.5 us
  pass_traffic: 1
  gemm_slowdown: 1
  expert_slowdown: 1
  attention_slowdown: 1
  all_reduce_latency: 0.8
  launch_time: 40 us
  step_overhead: 500 us
  sequence_overhead: 5 us
  request_latency: 10 ms
spread: 0.3

# Shared by all engines: a prior, and its spread as a logarithm.
routing_evenness: [1.5, 0.7]
routing_imbalance: [0.6, 0.5]
exchange_exposed: [1, 0.4]
tokenising_us: [2, 0.7]
