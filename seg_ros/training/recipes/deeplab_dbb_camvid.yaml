# About 15 minutes on two CPU cores that have BF16. The ablation is branch_blocks=false loss.dice=0.
description: Road scenes in 11 classes, from an ImageNet backbone and CamVid's train split.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
network:
  name: deeplab_dbb
  arguments:
    backbone: mobilenetv4_conv_small.e2400_r224_in1k
    output_stride: 32
    aspp_width: 96
    decoder_width: 48
    rates: [1, 2, 4]
    separable_aspp: true
dataset: camvid
input_size: [480, 352]
steps: 3200
learning_rate: 0.003
backbone_rate: 0.5
weight_decay: 0.05
schedule: cosine
frozen_start:
  share: 0.1
validate_every: 500
augmentation:
  crop: [352, 288]
