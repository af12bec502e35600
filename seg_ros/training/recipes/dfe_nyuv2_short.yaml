# About 30 minutes on two CPU cores that have BF16.
description: >-
  Rooms in 40 classes, from colour and depth. ImageNet backbones from timm, trained on NYUv2's train
  split with simulated sensor faults, and with frames from the built-in room renderer as 2% of
  the samples.
licence: >-
  For non-commercial research use only. NYUv2 was labelled by Silberman, Hoiem, Kohli and Fergus, in
  the 40 classes of Gupta, Arbelaez and Malik.
network:
  name: dfe
  arguments:
    backbone: efficientnet_lite0.ra_in1k
    depth_backbone: {name: resnet10t, pretrained: false, channels: [24, 32, 64, 96], stem_width: 16}
    frozen_stages: 1
    output_stride: 32
    deformable_reduction: 8
    decoder_width: 96
    rates: [1, 2, 4]
    separable: true
dataset: nyuv2
input_size: [416, 320]
steps: 3800
batch_size: 8
optimizer: muon
learning_rate: 0.003
backbone_rate: 0.25
weight_decay: 0.05
int8: false
validate_every: 500
augmentation:
  crop: [288, 256]
  rendered: 0.02
  scale: [0.75, 1.3]
loss:
  class_balance: 0.3
  label_stride: 4
