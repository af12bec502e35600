# The teacher for --unlabelled: a head on a frozen DINOv2-small, whose features are cached.
description: A teacher on a frozen DINOv2-small.
network:
  name: class_centre
  arguments:
    backbone: vit_small_patch14_dinov2.lvd142m
    frozen_stages: 4
    width: 96
    stage_width: 24
    detail: true
    side_stream: true
dataset: folder
input_size: [704, 544]
steps: 700
cached_crops: 1200
learning_rate: 0.004
weight_decay: 0.1
warmup: 0.05
int8: false
validate_every: 350
augmentation:
  crop: [384, 320]
  scale: [0.7, 1.5]
  stretch: 0.3
  tilt: 6
