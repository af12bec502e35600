# Model-labelled photos of what looks like ground and is not: stairs, lawns and glass.
# Open Images V4 lists each as CC BY 2.0, and names its author. Each is images/ID.jpg in
# github.com/MiguelARD/DoorDetect-Dataset (1db107f).
# Outlines are as in ground_photos.yaml. `lawn` gives boxes of grass: left, top, right and bottom.
photos:
- file: 00bb967bc89e040f.jpg
  ground:
  - 0,299 10,291 90,291 190,287 225,282 200,299
- file: 00e5c93e53ada7cd.jpg
  held_out: true
  ground:
  - 0,258 50,257 55,284 105,287 150,281 275,277 299,299 0,299
- file: 0bf588f9e87c71ff.jpg
  ground:
  - 0,290 40,282 262,282 280,290 299,292 299,299 0,299
- file: 0c4acd50c4430066.jpg
  held_out: true
- file: 0ce5be35e1140b92.jpg
  ground:
  - 0,290 299,290 299,299 0,299
- file: 0d61ee61e82202fe.jpg
  ground:
  - 0,268 40,275 260,275 299,277 299,299 0,299
- file: 0d6d7ccce3428409.jpg
- file: 0de53728ccfe3ef6.jpg
- file: 0dc08fe92b930864.jpg
  ground:
  - 0,272 299,268 299,299 0,299
  unknown:
  - 0,222 150,222 299,235 299,268 0,272
- file: 0e87814cbe9dd3c6.jpg
  held_out: true
  unknown:
  - 200,255 299,275 299,299 215,299
- file: 97aaf76bd6fad8a9.jpg
- file: 0e723b03f0e74675.jpg
  ground:
  - 0,264 45,264 60,270 225,270 240,262 299,272 299,299 0,299
- file: 0ea71c0967f66a86.jpg
  ground:
  - 0,226 45,216 90,214 180,204 299,206 299,299 0,299
- file: 0cbefb4eef9e1f02.jpg
  ground:
  - 0,260 80,254 110,256 255,236 299,236 299,299 0,299
- file: 0eb8c615983f8fde.jpg
  unknown:
  - 0,265 299,265 299,282 0,282
- file: 0d238ce3cf35573d.jpg
- file: 000d9c77f5749561.jpg
  held_out: true
  ground:
  - 0,290 299,290 299,299 0,299
  - 120,232 140,232 145,264 116,264
- file: 0d21891a9b98ee85.jpg
  held_out: true
  ground:
  - 0,295 72,225 82,213 128,213 80,299 0,299
- file: 0e363618cb0f9bf8.jpg
  ground:
  - 25,299 70,268 105,254 238,262 240,185 299,230 299,299
  - 240,142 299,146 299,198 240,166
- file: 0e47126559819116.jpg
  unknown:
  - 0,280 230,285 250,299 0,299
- file: 0e5ad4351dedeb0f.jpg
  lawn: [[0, 250, 300, 300], [205, 215, 300, 300]]
- file: 0e872e10f2531364.jpg
  ground:
  - 0,285 299,274 299,292 240,299 0,299
  unknown:
  - 10,245 68,245 70,284 0,284
- file: 0eb31e09509587fc.jpg
  ground:
  - 170,299 262,215 245,145 299,138 299,299
  unknown:
  - 0,190 125,180 130,160 245,175 262,215 200,278 0,203
  lawn: [[0, 245, 140, 300]]
- file: 0ecffef63f024f60.jpg
  unknown:
  - 0,195 75,195 75,215 0,225
  - 50,299 72,260 75,299
  - 218,258 255,299 218,299
  lawn: [[225, 215, 300, 252]]
- file: a434ac33602740dd.jpg
  lawn: [[140, 262, 300, 300]]
- file: 00d8dd6d2ce6fc70.jpg
  ground:
  - 45,299 85,272 255,268 299,292 299,299
- file: 00db6b59d3880145.jpg
  ground:
  - 0,268 45,266 92,258 85,216 260,216 299,245 299,299 0,299
- file: 54f549c1ef45078c.jpg
  held_out: true
- file: 83a84d6f5d196951.jpg
- file: 4491c47e3ef1d2ae.jpg
  ground:
  - 165,299 299,232 299,299
  unknown:
  - 225,200 299,200 299,232 222,262
# Shelves, doors and flowers from near, with no ground at all.
- file: 012570c9ec60f9c4.jpg
- file: 03776c806e842674.jpg
- file: 03dad3345ad61f8a.jpg
- file: 0896f7f8ba671953.jpg
- file: 0bf4138d0f052cf6.jpg
- file: 0c2273e5f9ab0e67.jpg
- file: 0ca5149ec7da08e1.jpg
- file: 0cb3741255649fbc.jpg
- file: 0cda6729b57a32e6.jpg
- file: 0e13104a636f5321.jpg
- file: 1a7fb2ab751fffac.jpg
- file: 2ebe6cb84c45521d.jpg
- file: 304bb3a9e63f9e61.jpg
- file: 39e7a25a724c9e8d.jpg
- file: 459eb80a93786a39.jpg
- file: 4841959e5e9278ef.jpg
- file: 51e33ffbe112a894.jpg
- file: 51fc0cf2342e5d27.jpg
- file: 57da1fb96266fe9d.jpg
- file: 58b547e7ce3ca583.jpg
- file: 5cc695cd54ad90a8.jpg
- file: 62f8e1541ed4c442.jpg
- file: 78ada2fac6810af8.jpg
- file: 7e11d0131986221e.jpg
- file: 87b1d5f40a55bb19.jpg
- file: 90c4e2fbaae62118.jpg
- file: 92d37f69abfba9de.jpg
- file: 994ddbdf7cb387b0.jpg
- file: 998b674a3855a292.jpg
- file: 9cabcae77d6b6d63.jpg
- file: ae052e44f8260bd0.jpg
- file: b2addaa6fa7cce4e.jpg
- file: bf9e9a9681561d60.jpg
- file: c028a1ae203a8db0.jpg
- file: c1673594e5ca4212.jpg
- file: c4beca7e09144a81.jpg
- file: d15039a6b672810f.jpg
- file: d6525ed6d5890a20.jpg
- file: e6bbf225bf7e2e79.jpg
- file: eef125b33737d19a.jpg
- file: 98286eeace774204.jpg
- file: a4d4a408e1c3ca35.jpg
