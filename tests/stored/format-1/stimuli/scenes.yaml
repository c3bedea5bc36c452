format: 1
scenes:
  s01:
    source: A blue box
    width_px: 160
    height_px: 120
    images:
      rgb: {file: s01_rgb.png, sha256: aed7cc5f58f94c06fab87aca8e002f82464220a717a26bbf540d3c459dc69273, simulated: true}
      event: {file: s01_event.png, sha256: 71b914a819aabf3234526678a109a72a0a78946e7358bcc0cc00ba879d563b3d, simulated: true}
    vehicles:
    - {left_px: 22.0, top_px: 20.0, width_px: 22.0, height_px: 20.0}
  s02:
    source: A blue box
    width_px: 160
    height_px: 120
    images:
      rgb: {file: s02_rgb.png, sha256: fc63c7442b5f43571e28f561d37743745a0b1909c271a3a00d8d5f76833ad951, simulated: true}
      event: {file: s02_event.png, sha256: c5853ee71fd3fbc747cbb3d2d6c89fd7bfb6df9cddc8a9e53a8fd0e280fe3fc3, simulated: true}
    vehicles:
    - {left_px: 45.0, top_px: 20.0, width_px: 22.0, height_px: 20.0}
  s03:
    source: A blue box
    width_px: 160
    height_px: 120
    images:
      rgb: {file: s03_rgb.png, sha256: 1c1e0da41191a74ae4f2643f4a06742999af8de7e2139de8cd6fe117dea3c0f7, simulated: true}
      event: {file: s03_event.png, sha256: 27c7db718aceb0bc08f38bbe37db551378faf49bf7c981efa57b30b2aea50b02, simulated: true}
    vehicles:
    - {left_px: 68.0, top_px: 20.0, width_px: 22.0, height_px: 20.0}
  s04:
    source: A blue box
    width_px: 160
    height_px: 120
    images:
      rgb: {file: s04_rgb.png, sha256: 68f83020b07f420e7e3742fb3deba1aebd543e087b159dc6a85b199d9e1143e3, simulated: true}
      event: {file: s04_event.png, sha256: 13fa09b7faacea3ce369766bc42e12c5d2ac944392af015a201b981ab2dfd4b9, simulated: true}
    vehicles:
    - {left_px: 91.0, top_px: 20.0, width_px: 22.0, height_px: 20.0}
