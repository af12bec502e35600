format: 1
description: Rooms in 40 classes, from colour and depth. An ImageNet backbone from
  timm, trained on NYUv2's train split beside a DINOv2 teacher, with simulated sensor
  faults, and with frames from the built-in room renderer as 2% of the samples.
licence: For non-commercial research use only. NYUv2 was labelled by Silberman, Hoiem,
  Kohli and Fergus, in the 40 classes of Gupta, Arbelaez and Malik.
command: seg_ros train dfe_nyuv2 --root DIR -o dfe_nyuv2
network:
  name: dfe
  arguments:
    backbone: efficientnet_lite0.ra_in1k
    depth_backbone:
      name: resnet10t
      pretrained: false
      channels: [24, 32, 64, 96]
      stem_width: 16
    output_stride: 32
    deformable_reduction: 8
    decoder_width: 96
    rates: [1, 2, 4]
    separable: true
uses_depth: true
finds_edges: false
input_size: [416, 320]
size_multiple: 32
fixed_size: false
classes:
- name: wall
  colour: [174, 190, 220]
- name: floor
  colour: [120, 210, 110]
- name: cabinet
  colour: [0, 69, 158]
- name: bed
  colour: [242, 36, 66]
- name: chair
  colour: [255, 130, 200]
- name: sofa
  colour: [69, 0, 158]
- name: table
  colour: [242, 187, 36]
- name: door
  colour: [103, 227, 230]
- name: window
  colour: [158, 0, 108]
- name: bookshelf
  colour: [117, 242, 36]
- name: picture
  colour: [103, 116, 230]
- name: counter
  colour: [158, 30, 0]
- name: blinds
  colour: [36, 242, 135]
- name: desk
  colour: [201, 103, 230]
- name: shelves
  colour: [148, 158, 0]
- name: curtain
  colour: [36, 169, 242]
- name: dresser
  colour: [230, 103, 148]
- name: pillow
  colour: [9, 158, 0]
- name: mirror
  colour: [84, 36, 242]
- name: floor mat
  colour: [230, 169, 103]
- name: clothes
  colour: [0, 158, 129]
- name: ceiling
  colour: [80, 200, 210]
- name: books
  colour: [179, 230, 103]
- name: refridgerator
  colour: [0, 49, 158]
- name: television
  colour: [242, 36, 40]
- name: paper
  colour: [103, 230, 138]
- name: towel
  colour: [90, 0, 158]
- name: shower curtain
  colour: [242, 213, 36]
- name: box
  colour: [103, 211, 230]
- name: whiteboard
  colour: [158, 0, 88]
- name: person
  colour: [230, 20, 50]
- name: night stand
  colour: [107, 103, 230]
- name: toilet
  colour: [158, 50, 0]
- name: sink
  colour: [36, 242, 162]
- name: lamp
  colour: [217, 103, 230]
- name: bathtub
  colour: [128, 158, 0]
- name: bag
  colour: [36, 142, 242]
- name: otherstructure
  colour: [230, 103, 131]
- name: otherfurniture
  colour: [0, 158, 11]
- name: otherprop
  colour: [110, 36, 242]
ground_classes: []
test_miou: {int8: 47.1}
tested_on: 218 of NYUv2's 654 test frames
validation_miou: {fp32: 49.13, bf16: 49.14, int8: 49.02}
agreement: {}
int8_weight_bits: 7
