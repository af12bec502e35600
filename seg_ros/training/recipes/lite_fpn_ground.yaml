# tools/ground_data.py makes the data set, and the footage to give as --unlabelled.
description: >-
  Ground or not, indoors and out, from a robot's height. Its backbone is timm's MobileNetV2, which
  was pretrained on ImageNet-1k. Its street frames and its photos of homes were model-labelled,
  most of them by a DINOv2-base teacher that learnt from the other labels. It also saw rooms and
  streets from the built-in renderer, and stairs and lawns that were drawn onto real frames.
licence: >-
  CC BY 4.0, which allows commercial use. It learnt from these data sets, all CC BY 4.0:
  "DHCN_dataset" and "TQB data-500" (github.com/buinghia3101), the "LUMS Road Dataset"
  (github.com/faizanali710), street footage by Shah, Maurya, Singh, Gullapalli and Gadde
  (github.com/rbhdsks), and freiburg1_rpy of the TUM RGB-D benchmark, by Sturm, Engelhard, Endres,
  Burgard and Cremers. It also learnt from four panoramas by Poly Haven (CC0), and from Flickr photos
  under CC BY 2.0: 32 in COCO, which tools/ground_photos.yaml credits, and those in Open Images that
  tools/ground_footage.txt and tools/ground_hazards.yaml list.
network:
  name: lite_fpn
  arguments:
    backbone: mobilenetv2_100.ra_in1k
    frozen_stages: 1
    widths: [64, 64, 48, 24]
dataset: folder
input_size: [416, 320]
steps: 3200
learning_rate: 0.003
backbone_rate: 0.2
weight_decay: 0.05
float_activations: [hardtanh, hardtanh_1]  # INT8 harms the first two most
teacher:
  recipe: class_centre_ground_teacher
unlabelled:
  frames: 1700
  labelled_share: 0.45
  min_confidence: 0.75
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
then:
  # Milder crops and less certain labels, with which it finds far pavements.
  - steps: 1300
    learning_rate: 0.0012
    warmup: 0.05
    seed: 1
    unlabelled: {min_confidence: 0.6}
    loss: {obstacle_weight: 1.35}
    augmentation: {scale: [0.7, 1.25], tilt: 8, paste: 0.12, markings: 0.4, other_obstacles: 0.2}
  # More of the labelled frames, which hold the stairs, lawns and glass.
  - steps: 2000
    learning_rate: 0.0012
    warmup: 0.05
    seed: 2
    unlabelled: {labelled_share: 0.55, min_confidence: 0.6}
    loss: {obstacle_weight: 1.25}
    augmentation: {scale: [0.7, 1.25], tilt: 8, paste: 0.12, markings: 0.4, other_ground: 0.3, other_obstacles: 0.2}
  # It learns near boxes, and would lose some of the road without its start.
  - steps: 900
    keep_start: 0.65
    learning_rate: 0.0008
    warmup: 0.05
    seed: 3
    unlabelled: {labelled_share: 0.55, min_confidence: 0.6}
    loss: {obstacle_weight: 1.15}
    augmentation: {scale: [0.7, 1.25], tilt: 5, close_up: 0.1, paste: 0.12, markings: 0.4, other_ground: 0.3, other_obstacles: 0.2}
