# Model-labelled outlines of the floor in pictures of rooms. All that has no outline is not ground.
# The photos are from COCO 2017, which records each as CC BY 2.0. The panoramas are CC0.
# Points are x,y on a photo stretched to 300x300, or on a panorama of 1500x750.
photos:
- file: 000000000089.jpg
  download: http://farm5.staticflickr.com/4062/4530436084_7d7d39892d_z.jpg
  credit: https://www.flickr.com/photo.gne?id=4530436084
- file: 000000000436.jpg
  download: http://farm7.staticflickr.com/6011/6206712060_47c2579af7_z.jpg
  credit: https://www.flickr.com/photo.gne?id=6206712060
- file: 000000000459.jpg
  download: http://farm4.staticflickr.com/3051/4649315302_7f9d077ecf_z.jpg
  credit: https://www.flickr.com/photo.gne?id=4649315302
- file: 000000000599.jpg
  download: http://farm9.staticflickr.com/8206/8250132140_678aee3cd0_z.jpg
  credit: https://www.flickr.com/photo.gne?id=8250132140
- file: 000000000636.jpg
  download: http://farm9.staticflickr.com/8179/8070540078_072c9b6a21_z.jpg
  credit: https://www.flickr.com/photo.gne?id=8070540078
- file: 000000000790.jpg
  download: http://farm9.staticflickr.com/8292/7866247804_e0486b75b8_z.jpg
  credit: https://www.flickr.com/photo.gne?id=7866247804
- file: 000000006818.jpg
  download: http://farm3.staticflickr.com/2318/2068039201_b967c69504_z.jpg
  credit: https://www.flickr.com/photo.gne?id=2068039201
  ground:
  - 62,268 80,262 112,262 112,222 145,204 242,221 243,240 253,243 253,265 275,274 292,270 290,299
    85,299
  other:
  - 132,228 150,221 190,226 204,236 190,245 155,241
- file: 000000030213.jpg
  download: http://farm9.staticflickr.com/8376/8561578295_08827d4611_z.jpg
  credit: https://www.flickr.com/photo.gne?id=8561578295
  ground:
  - 25,205 75,188 83,235 90,230 92,192 142,215 144,299 125,295
  - 152,215 185,195 210,205 212,220 235,222 235,232 250,215 278,232 276,299 258,299 266,232 230,248
    200,224 165,226 150,236
  unknown:
  - 85,190 145,210 145,299 112,280 85,262
  - 145,225 268,228 260,299 145,299
- file: 000000051191.jpg
  download: http://farm3.staticflickr.com/2545/3715302411_1172efcb7a_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3715302411
  ground:
  - 20,298 55,240 68,240 88,203 88,186 115,185 165,198 228,275 226,299
  - 20,208 53,209 53,238 20,285
- file: 000000111076.jpg
  download: http://farm9.staticflickr.com/8513/8582707945_0e85b7e6aa_z.jpg
  credit: https://www.flickr.com/photo.gne?id=8582707945
  ground:
  - 100,212 142,235 150,260 157,272 157,299 62,299 55,262 75,279 92,270 93,245 102,230
- file: 000000116479.jpg
  download: http://farm9.staticflickr.com/8463/8142492504_fc66c0ba1f_z.jpg
  credit: https://www.flickr.com/photo.gne?id=8142492504
  ground:
  - 35,215 45,215 45,238 60,240 215,298 215,299 36,299
- file: 000000144941.jpg
  download: http://farm4.staticflickr.com/3317/3340149864_434669932a_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3340149864
  ground:
  - 35,255 95,222 105,235 75,260 76,278 120,299 38,299
  - 150,299 172,272 182,299
  - 212,290 222,270 248,282 240,299 210,299
- file: 000000194724.jpg
  download: http://farm7.staticflickr.com/6155/6165978029_81ac06fbe3_z.jpg
  credit: https://www.flickr.com/photo.gne?id=6165978029
- file: 000000196393.jpg
  download: http://farm5.staticflickr.com/4047/4219532718_72cfbf960b_z.jpg
  credit: https://www.flickr.com/photo.gne?id=4219532718
  ground:
  - 1,268 25,265 38,248 28,235 50,185 65,208 100,230 135,222 156,185 150,165 128,160 128,150 195,154
    182,170 192,198 218,199 227,170 222,150 250,120 260,92 299,86 299,299 1,299
  unknown:
  - 238,135 299,133 299,165 245,162
- file: 000000229358.jpg
  download: http://farm4.staticflickr.com/3300/3512771461_b79b84be7d_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3512771461
- file: 000000242611.jpg
  download: http://farm3.staticflickr.com/2526/3715306985_0219baa375_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3715306985
  ground:
  - 118,299 137,253 153,254 155,218 198,220 203,250 220,264 225,284 238,288 239,222 260,218 261,299
- file: 000000255165.jpg
  download: http://farm4.staticflickr.com/3476/3267385733_e061c6b8fb_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3267385733
- file: 000000262440.jpg
  download: http://farm6.staticflickr.com/5042/5366234675_cb353e8f8d_z.jpg
  credit: https://www.flickr.com/photo.gne?id=5366234675
  ground:
  - 28,299 26,247 75,242 73,214 100,209 155,186 156,179 178,185 195,181 196,197 235,219 285,221 272,299
- file: 000000294832.jpg
  download: http://farm4.staticflickr.com/3577/3513897232_88bf76fd27_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3513897232
  ground:
  - 72,292 92,283 92,256 135,273 200,255 205,215 273,225 273,299 65,299
- file: 000000331352.jpg
  download: http://farm1.staticflickr.com/53/136223761_7764eb56fa_z.jpg
  credit: https://www.flickr.com/photo.gne?id=136223761
  ground:
  - 28,228 50,232 82,222 85,262 110,293 20,293
  - 225,225 270,230 285,290 188,293 218,262
  unknown:
  - 30,142 75,142 75,155 30,158
  - 215,140 255,140 255,155 215,155
- file: 000000347254.jpg
  download: http://farm3.staticflickr.com/2470/3824110491_02d9bf794a_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3824110491
- file: 000000397133.jpg
  download: http://farm7.staticflickr.com/6116/6255196340_da26cf2c9e_z.jpg
  credit: https://www.flickr.com/photo.gne?id=6255196340
  ground:
  - 159,220 183,225 186,243 222,243 224,232 296,244 294,299 142,299 158,272
- file: 000000403353.jpg
  download: http://farm9.staticflickr.com/8486/8245255095_5669dbf878_z.jpg
  credit: https://www.flickr.com/photo.gne?id=8245255095
- file: 000000403385.jpg
  download: http://farm4.staticflickr.com/3526/3768289025_b29315b582_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3768289025
  ground:
  - 45,278 76,253 90,275 136,290 182,276 183,237 202,236 201,272 212,283 225,272 224,234 260,231 280,299
    45,299
- file: 000000408805.jpg
  download: http://farm7.staticflickr.com/6117/6297447668_9e91c3e583_z.jpg
  credit: https://www.flickr.com/photo.gne?id=6297447668
  ground:
  - 66,266 92,263 108,273 138,299 66,299
- file: 000000427034.jpg
  download: http://farm5.staticflickr.com/4146/4845125160_b23cf4bd2d_z.jpg
  credit: https://www.flickr.com/photo.gne?id=4845125160
- file: 000000516008.jpg
  download: http://farm8.staticflickr.com/7190/6982311426_84d0a1f396_z.jpg
  credit: https://www.flickr.com/photo.gne?id=6982311426
- file: 000000520531.jpg
  download: http://farm5.staticflickr.com/4062/4340091694_248849448e_z.jpg
  credit: https://www.flickr.com/photo.gne?id=4340091694
- file: 000000522418.jpg
  download: http://farm1.staticflickr.com/1/127244861_ab0c0381e7_z.jpg
  credit: https://www.flickr.com/photo.gne?id=127244861
  ground:
  - 144,195 160,185 176,187 178,150 186,139 234,131 232,180 251,183 238,250 232,258 197,253 197,230
    188,228 188,214 144,204
- file: 000000540186.jpg
  download: http://farm4.staticflickr.com/3560/3680488485_8dea85c816_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3680488485
  ground:
  - 18,280 62,203 80,200 82,185 74,182 80,168 130,174 213,268 208,299 18,299
- file: 000000565776.jpg
  download: http://farm7.staticflickr.com/6160/6206762667_b852ea9b7e_z.jpg
  credit: https://www.flickr.com/photo.gne?id=6206762667
  ground:
  - 68,299 106,220 122,213 160,217 166,222 166,295 176,295 177,279 299,279 299,299
- file: 000000579003.jpg
  download: http://farm4.staticflickr.com/3344/3579591078_077ce9bc80_z.jpg
  credit: https://www.flickr.com/photo.gne?id=3579591078
  ground:
  - 40,299 140,275 162,272 250,299
  unknown:
  - 35,225 130,212 140,275 40,299
- file: anniv_lounge.jpg
  download: https://raw.githubusercontent.com/VCL3D/DeepPanoramaLighting/59209ab/assets/images/anniv_lounge.jpg
  credit: Poly Haven
  panorama: true
  ground:
  - 0,556 22,557 40,520 52,467 140,464 136,520 190,574 248,552 250,575 262,575 262,545 298,555 300,595
    316,593 318,632 380,644 470,647 550,640 602,627 603,580 590,571 612,553 598,528 640,515 695,487
    715,503 790,515 850,513 895,508 915,537 965,579 1060,531 1102,489 1130,490 1068,567 1070,625 1130,637
    1200,640 1280,636 1314,627 1314,570 1258,490 1320,489 1370,520 1420,539 1499,557 1499,760 0,760
  unknown:
  - 262,540 300,553 300,575 262,575
- file: hotel_room.jpg
  download: https://raw.githubusercontent.com/VCL3D/DeepPanoramaLighting/f0a19c4/assets/images/hotel_room.jpg
  credit: Poly Haven
  panorama: true
  ground:
  - 0,540 60,553 120,559 163,556 163,482 235,473 262,490 292,490 293,565 330,582 400,592 480,614 550,614
    620,601 622,541 642,536 655,590 700,585 770,565 783,541 840,547 915,545 925,545 902,566 925,577
    958,576 975,610 1040,650 1120,678 1220,690 1340,688 1430,672 1499,655 1499,760 0,760
  - 1398,503 1410,503 1480,532 1499,538 1499,562 1436,537
  other:
  - 0,562 45,574 56,595 45,607 15,612 10,640 0,655
  unknown:
  - 250,470 295,465 295,530 250,528
  - 328,580 400,580 470,612 465,625 400,600 355,633 342,628 375,598
  - 650,585 672,588 665,617 652,615
  - 768,562 783,560 789,587 775,587
- file: wooden_lounge.jpg
  download: https://raw.githubusercontent.com/VCL3D/DeepPanoramaLighting/1a538b7/assets/images/wooden_lounge.jpg
  credit: Poly Haven
  panorama: true
  ground:
  - 0,503 95,489 162,460 165,443 208,447 246,455 248,467 278,468 282,454 380,452 450,445 478,439 480,513
    540,540 600,558 622,559 630,553 645,562 700,561 770,550 835,539 838,481 848,470 848,437 890,444
    910,440 937,446 934,510 957,515 958,552 1020,560 1080,561 1082,548 1110,545 1123,530 1121,456
    1180,449 1245,435 1258,437 1259,479 1300,487 1350,492 1360,483 1360,454 1387,454 1389,426 1452,427
    1460,455 1485,512 1499,510 1499,760 0,760
- file: colorful_studio.jpg
  download: https://raw.githubusercontent.com/VCL3D/DeepPanoramaLighting/59209ab/assets/images/colorful_studio.jpg
  credit: Poly Haven
  panorama: true
  ground:
  - 0,488 36,486 46,450 105,447 140,438 142,451 192,461 206,455 268,468 325,472 400,473 470,466 503,458
    548,448 580,438 582,463 612,463 615,442 626,462 690,468 748,468 752,447 780,447 782,476 828,476
    832,445 855,446 917,475 918,489 980,514 1060,529 1130,533 1178,530 1208,539 1225,520 1226,485
    1310,461 1345,466 1390,474 1430,479 1432,485 1460,486 1462,481 1499,486 1499,760 0,760
  unknown:
  - 267,465 325,470 298,523 268,518
  - 1340,465 1392,472 1382,496 1360,504 1340,494
  - 503,450 548,445 548,466 512,473
