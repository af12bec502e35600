format: 1
description: Road scenes in 11 classes, by DeepLabv3+ with folded branch blocks. It
  was trained on CamVid, on the MobileNetV2 of lite_fpn_camvid, which also labelled
  streets in other countries for it.
licence: 'CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow,
  Fauqueur and Cipolla. The other streets are CC BY 4.0: footage by Shah, Maurya,
  Singh, Gullapalli and Gadde (github.com/rbhdsks), and the "LUMS Road Dataset" (github.com/faizanali710).'
command: seg_ros train deeplab_dbb_camvid --root DIR -o deeplab_dbb_camvid --unlabelled
  FOOTAGE
network:
  name: deeplab_dbb
  arguments:
    backbone: mobilenetv2_100.ra_in1k
    output_stride: 32
    frozen_stages: 4
    aspp_width: 96
    decoder_width: 48
    rates: [1, 2, 4]
    separable_aspp: true
uses_depth: false
finds_edges: false
input_size: [480, 352]
size_multiple: 32
fixed_size: false
classes:
- name: sky
  colour: [70, 130, 180]
- name: building
  colour: [150, 90, 60]
- name: pole
  colour: [255, 240, 150]
- name: road
  colour: [128, 64, 128]
- name: pavement
  colour: [244, 35, 232]
- name: tree
  colour: [90, 160, 35]
- name: sign
  colour: [250, 170, 30]
- name: fence
  colour: [190, 153, 153]
- name: car
  colour: [0, 0, 200]
- name: pedestrian
  colour: [230, 20, 50]
- name: bicyclist
  colour: [0, 220, 220]
ground_classes: [road, pavement]
test_miou: {int8: 65.3}
tested_on: CamVid's 233 test frames
validation_miou: {fp32: 76.31, int8: 76.2}
agreement: {}
int8_weight_bits: 7
