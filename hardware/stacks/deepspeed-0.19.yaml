name: deepspeed-0.19
title: DeepSpeed 0.19
extends: deepspeed
release: 0.19.8
