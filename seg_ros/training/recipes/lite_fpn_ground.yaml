# tools/ground_data.py makes the data set. Give the street footage as --unlabelled.
description: >-
  Ground or not, indoors and out, from a robot's height. Its backbone is timm's MobileNetV2, which
  was pretrained on ImageNet-1k. The street frames were model-labelled, by a DINOv2-small teacher
  that learnt from the same labels. The floors in its photos of homes were model-labelled too. It
  also saw rooms and streets from the built-in renderer.
licence: >-
  CC BY 4.0, which allows commercial use. It learnt from these data sets, all CC BY 4.0:
  "DHCN_dataset" and "TQB data-500" (github.com/buinghia3101), the "LUMS Road Dataset"
  (github.com/faizanali710), street footage by Shah, Maurya, Singh, Gullapalli and Gadde
  (github.com/rbhdsks), and freiburg1_rpy of the TUM RGB-D benchmark, by Sturm, Engelhard, Endres,
  Burgard and Cremers. It also learnt from four panoramas by Poly Haven (CC0), and from 42 Flickr
  photos in COCO (CC BY 2.0), which tools/ground_photos.yaml credits.
network:
  name: lite_fpn
  arguments:
    backbone: mobilenetv2_100.ra_in1k
    frozen_stages: 1
    widths: [64, 64, 48, 24]
dataset: folder
input_size: [416, 320]
steps: 2600
learning_rate: 0.003
backbone_rate: 0.15
weight_decay: 0.05
float_activations: [hardtanh, hardtanh_1]  # INT8 harms the first two most
teacher:
  recipe: class_centre_ground_teacher
unlabelled:
  frames: 400
  labelled_share: 0.75
  min_confidence: 0.85
loss:
  obstacle_weight: 1.5
augmentation:
  crop: [320, 256]
  scale: [0.7, 1.5]
  colour: 0.5
  harsh: 0.16
  stretch: 0.3
  tilt: 15
  close_up: 0.12
  paste: 0.25
  markings: 0.3
  other_ground: 0.35
  other_obstacles: 0.4
