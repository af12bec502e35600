# For a GPU. Give streets from elsewhere, nights among them, as --unlabelled.
description: >-
  Road scenes in 11 classes. An ImageNet MobileNetV2 from timm, trained on CamVid
  beside a DINOv2 teacher, with frames from the built-in street renderer as 2% of the samples.
  It also learnt from model-labelled streets in other countries, by day and by night.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
  The other streets are CC BY 4.0: footage by Shah, Maurya, Singh, Gullapalli and Gadde
  (github.com/rbhdsks), and the "LUMS Road Dataset" (github.com/faizanali710).
network:
  name: lite_fpn
  arguments:
    backbone: mobilenetv2_100.ra_in1k
dataset: camvid
input_size: [480, 352]
steps: 5000
batch_size: 40
learning_rate: 0.003
backbone_rate: 0.4
weight_decay: 0.05
edge_head: true
teacher:
  recipe: class_centre_camvid_teacher
  hints: 3
augmentation:
  crop: [384, 288]
  scale: [0.65, 1.8]
  harsh: 0.1
  stretch: 0.3
  tilt: 6
  rendered: 0.02
  close_up: 0
unlabelled:
  frames: 0
then:
  - {steps: 1000, learning_rate: 0.001, warmup: 0.1, seed: 1, learn_validation: true, temperature: 1.39}
  # The decoder learns that a near wall is not a road.
  - steps: 500
    batch_size: 8
    learning_rate: 0.0005
    warmup: 0.1
    seed: 2
    learn_validation: true
    temperature: 1.27
    edge_head: false
    network: {arguments: {frozen_stages: 4}}
    teacher: {recipe: "", hints: 0}
    augmentation: {scale: [0.7, 1.7], close_up: 0.1}
  # It learns other countries and nights.
  - steps: 1800
    batch_size: 8
    learning_rate: 0.0008
    warmup: 0.05
    seed: 3
    learn_validation: true
    temperature: 1.27
    edge_head: false
    network: {arguments: {frozen_stages: 1}}
    teacher: {recipe: class_centre_streets_teacher, hints: 0}
    unlabelled: {frames: 400, labelled_share: 0.7, min_confidence: 0.6}
    augmentation: {scale: [0.7, 1.7], close_up: 0.06, class_mix: 0.3}
