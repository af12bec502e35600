# Your own classes from colour and depth, best with --unlabelled. See docs/your-own-model.md.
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
dataset: folder
input_size: [416, 320]
steps: 2500
learning_rate: 0.003
backbone_rate: 0.25
weight_decay: 0.05
validate_every: 500
augmentation:
  crop: [288, 256]
  scale: [0.75, 1.5]
  harsh: 0.07
  stretch: 0.3
  tilt: 6
loss:
  label_stride: 4
