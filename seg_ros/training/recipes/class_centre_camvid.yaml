# About 15 minutes on two CPU cores that have BF16. The ablation is network.arguments.centres=image.
description: Road scenes in 11 classes, from an ImageNet backbone and CamVid's train split.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
network:
  name: class_centre
  arguments:
    backbone: resnet18.a1_in1k
    output_stride: 32
    frozen_stages: 1
    width: 128
    stage_width: 24
    detail: true
dataset: camvid
input_size: [480, 352]
steps: 2000
learning_rate: 0.003
backbone_rate: 0.5
weight_decay: 0.05
validate_every: 500
augmentation:
  crop: [352, 288]
