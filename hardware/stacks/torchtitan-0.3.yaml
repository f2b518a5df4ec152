name: torchtitan-0.3
title: torchtitan 0.3 (FSDP2, compiled)
extends: torchtitan
release: 0.3.0
