# The ablation is network.arguments.fusion=none.
description: >-
  Road scenes in 11 classes, and their edges. It was trained from scratch on CamVid, and then with
  lite_fpn_camvid as its teacher, which also labelled streets in other countries for it.
licence: >-
  CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow, Fauqueur and Cipolla.
  The other streets are CC BY 4.0: footage by Shah, Maurya, Singh, Gullapalli and Gadde
  (github.com/rbhdsks), and the "LUMS Road Dataset" (github.com/faizanali710).
network:
  name: edge_segnet
  arguments:
    stem_stride: 2
    widths: [16, 32, 64, 128]
    edge_widths: [16, 16, 32, 32]
    depths: [2, 2, 3, 3]
    fusion_widths: [16, 16, 16, 32]
dataset: camvid
input_size: [480, 352]
steps: 8000
batch_size: 4
learning_rate: 0.003
learn_validation: true
validate_every: 2000
int8: false
loss:
  edge_balance: 0.25
augmentation:
  crop: [320, 256]
unlabelled:
  frames: 0
then:
  - steps: 900
    batch_size: 8
    learning_rate: 0.002
    warmup: 0.05
    seed: 1
    teacher: {model: lite_fpn_camvid}
  - steps: 2400
    batch_size: 8
    warmup: 0.03
    seed: 2
    validate_every: 800
    teacher: {model: lite_fpn_camvid}
    loss: {edge_balance: 0.5}
    augmentation: {crop: [352, 288], close_up: 0.04}
  - steps: 3200
    batch_size: 8
    warmup: 0.03
    seed: 3
    teacher: {model: lite_fpn_camvid}
    loss: {edge_balance: 0.5}
    augmentation: {crop: [352, 288], close_up: 0.04, stretch: 0.2, harsh: 0.04}
  - steps: 1700
    batch_size: 8
    learning_rate: 0.002
    warmup: 0.03
    seed: 4
    teacher: {model: lite_fpn_camvid}
    loss: {edge_balance: 0.5}
    augmentation: {crop: [352, 288], close_up: 0.04, stretch: 0.2, harsh: 0.04, class_mix: 0.3}
  # It learns other countries and nights.
  - steps: 1200
    keep_start: 0.3
    batch_size: 8
    learning_rate: 0.0015
    warmup: 0.05
    seed: 5
    teacher: {model: lite_fpn_camvid}
    unlabelled: {frames: 400, labelled_share: 0.8, min_confidence: 0.7, distil: true}
    loss: {edge_balance: 0.5}
    augmentation: {crop: [352, 288], close_up: 0.04, stretch: 0.2, harsh: 0.04, class_mix: 0.3}
