# It labels the street footage and the photos for lite_fpn_ground.
description: A teacher for ground, on a frozen DINOv2-base.
network:
  name: class_centre
  arguments:
    backbone: vit_base_patch14_dinov2.lvd142m
    frozen_stages: 4
    width: 64
    stage_width: 16
    detail: true
dataset: folder
input_size: [448, 336]
steps: 600
cached_crops: 1000
warmup: 0.05
int8: false
temperature: 1
augmentation:
  crop: [308, 280]
  scale: [0.8, 1.25]
  colour: 0.4
  harsh: 0.06
  tilt: 10
  close_up: 0.04
  markings: 0.15
  other_ground: 0.25
  other_obstacles: 0.15
