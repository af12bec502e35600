# Your own classes, from an ImageNet backbone. About 3 minutes on two CPU cores that have BF16.
network:
  name: deeplab_dbb
  arguments:
    backbone: efficientnet_lite0.ra_in1k
    output_stride: 32
    frozen_stages: 2
    aspp_width: 96
    decoder_width: 48
    rates: [1, 2, 4]
    separable_aspp: true
dataset: folder
input_size: [416, 320]
steps: 600
learning_rate: 0.003
backbone_rate: 0.1
weight_decay: 0.05
schedule: cosine
frozen_start:
  share: 0.3
weight_average: 0.99
validate_every: 200
augmentation:
  crop: [320, 256]
  scale: [0.6, 1.6]
  colour: 0.4
