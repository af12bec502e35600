format: 1
description: Road scenes in 11 classes, and their edges. It was trained from scratch
  on CamVid, and then with lite_fpn_camvid as its teacher, which also labelled streets
  in other countries for it.
licence: 'CC BY-NC 4.0, for non-commercial use only. CamVid was labelled by Brostow,
  Fauqueur and Cipolla. The other streets are CC BY 4.0: footage by Shah, Maurya,
  Singh, Gullapalli and Gadde (github.com/rbhdsks), and the "LUMS Road Dataset" (github.com/faizanali710).'
command: seg_ros train edge_segnet_camvid --root DIR -o edge_segnet_camvid --unlabelled
  FOOTAGE
network:
  name: edge_segnet
  arguments:
    stem_stride: 2
    widths: [16, 32, 64, 128]
    edge_widths: [16, 16, 32, 32]
    depths: [2, 2, 3, 3]
    fusion_widths: [16, 16, 16, 32]
uses_depth: false
finds_edges: true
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
test_miou: {fp32: 58.7}
tested_on: CamVid's 233 test frames
validation_miou: {fp32: 81.53}
agreement: {}
int8_weight_bits: 8
